from tests.traces.support import along, contents, refused

HEADER = "episode,step,x,action,reward,done,won\n"
ORDINARY = HEADER + "1,0,10,a,1,no,1\n1,1,11,b,2,yes,1\n1,2,12,,,,1\n2,0,20,b,3,yes,0\n2,1,21,,,,0"


def test_a_late_log_with_its_resets_gives_the_ordinary_log(load):
    late = HEADER + "1,0,10,,,,1\n1,1,11,a,1,no,1\n1,2,12,b,2,yes,1\n2,0,20,,,,0\n2,1,21,b,3,yes,0"
    traces = load(late, observed="after")
    assert traces.observed == "after"
    assert contents(traces) == contents(load(ORDINARY))


def test_without_them_only_the_first_states_are_missing(load):
    late = HEADER + "1,0,11,a,1,no,1\n1,1,12,b,2,yes,1\n2,0,21,b,3,yes,0"
    expected = contents(load(ORDINARY)) | {"x": [[None, 11, 12], [None, 21]]}
    assert contents(load(late, observed="after")) == expected


def test_before_changes_nothing(load):
    traces = load(ORDINARY, observed="before")
    assert (traces.observed, contents(traces)) == ("before", contents(load(ORDINARY)))
    assert load(ORDINARY).observed is None


def test_actions_of_other_names_must_be_named(load):
    text = "time,x,steer\n0,1,5\n0.5,2,6"
    with refused("unmoved"):
        load(text, observed="after")
    traces = load(text, observed="after", unmoved="steer")
    assert (along(traces, "x"), along(traces, "steer")) == ([[None, 1, 2]], [[5, 6, None]])
    assert traces.times.tolist() == [0, 5 * 10**8, 10**9]
