site_name: smtl
site_description: A query language for agent behaviour

# The site mirrors the repository, so that the same links work in both.
docs_dir: .
site_dir: dist/site
use_directory_urls: false
exclude_docs: |
  /*
  !/*.md
  !/docs
  !/css
  !/img
  !/js
  !/search
  !/examples
  !/extractors/smtl_extractors/sc2/configs
  __pycache__
  results/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
  links:
    not_found: warn

theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [docs/site.css]

markdown_extensions:
  - toc: { permalink: true }
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences: { relaxed_headers: true } # for the marks `error` and `not-run`

plugins:
  - search
  - same-dir
  - mkdocstrings:
      handlers:
        python:
          paths: [., grammar, extractors]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            members_order: source

nav:
  - Home: README.md
  - Tutorials:
      - docs/tutorials/rl-agent.md
      - docs/tutorials/llm-agent.md
      - docs/tutorials/verifier.md
      - docs/real-logs.md
  - The language:
      - docs/formulas.md
      - docs/statements.md
      - docs/rules.md
      - docs/checking.md
      - docs/searching.md
      - docs/clustering.md
      - docs/behaviour-models.md
      - docs/patterns.md
      - docs/results.md
      - docs/glossary.md
  - Data:
      - docs/formats.md
      - docs/agent-logs.md
      - docs/starcraft.md
      - docs/large-data.md
  - Tools:
      - docs/usage.md
      - docs/editing.md
      - docs/monitor.md
      - docs/embedding.md
      - docs/api.md
  - Methods and figures:
      - docs/trust.md
      - docs/methods.md
      - docs/accuracy.md
      - docs/speed.md
      - docs/experiments/strategies.md
      - docs/experiments/conditions.md
  - The project:
      - docs/architecture.md
      - docs/extending.md
      - CONTRIBUTING.md
      - CHANGELOG.md
