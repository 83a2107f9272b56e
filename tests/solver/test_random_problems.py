from manufactured import attempt

# Draws that once broke the estimate: singular fluxes at corners, lone samples on a layer, polygonal holes.
ONCE_WRONG = [69, 118, 126, 156, 210, 252, 360, 405]


def test_no_answer_misses_tol_and_nearly_all_are_solved():
    outcomes = {seed: attempt(seed) for seed in [*range(66), *ONCE_WRONG]}
    solved = {seed: outcome for seed, outcome in outcomes.items() if not outcome.message}
    assert {seed: o for seed, o in solved.items() if not max(o.error, o.probe_error) <= o.tol} == {}
    assert len(solved) >= 0.98 * len(outcomes)
