from mazes import maze

from helpers.exercises.python import PythonAttempt


def check(attempt: PythonAttempt) -> str:
    module = attempt.load()
    for shape in attempt.shapes(largest=120):
        start, done = maze(attempt.rng, *shape)
        distance, needed = attempt.inout("distance", start), done.max() + 1
        attempt.counts.clear()
        attempt.call("flood", module, distance)
        sweeps, reads = attempt.counts["launch"], attempt.counts["get"]
        advice = f"You made {sweeps} of {needed} sweeps. Was each `step` run, in order?"
        attempt.expect(distance, done, advice)
        attempt.require(
            sweeps == needed and reads,
            f"the distances are right, but you made {sweeps} sweeps and read the flag {reads} "
            f"times. It stays 0 in sweep {needed}.",
            "Let the flag end the loop, as soon as it can.",
        )
    # What a GPU times is the last call, so this one starts the maze afresh.
    attempt.call(lambda array: (distance.set(start), attempt.answer.flood(module, array)), distance)
    return "The distances are right, and the loop ends with the first sweep that changes nothing."
