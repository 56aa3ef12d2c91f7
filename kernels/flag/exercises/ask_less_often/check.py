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
            needed - 1 <= sweeps <= needed + 32,
            f"the distances are right, but you made {sweeps} sweeps for a maze of {needed}.",
            "Choose a batch that ends soon after the work does.",
        )
        attempt.require(
            min(1, needed - 1) <= reads <= needed / 8 + 3,
            f"the distances are right, but you read the flag {reads} times in {sweeps} sweeps.",
            "Launch several sweeps for each read.",
        )
    # What a GPU times is the last call, so this one starts the maze afresh.
    attempt.call(lambda array: (distance.set(start), attempt.answer.flood(module, array)), distance)
    return "The distances are right, with a fraction of the round trips."
