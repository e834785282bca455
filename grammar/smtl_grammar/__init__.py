"""The Lark grammars of SMTL, as data. Other grammars may import from `formula.lark`."""
