from mazes import floods

from helpers.exercises.python import PythonAttempt


def check(attempt: PythonAttempt) -> str:
    for sweeps, reads, needed in floods(attempt):
        attempt.require(
            sweeps == needed and reads,
            f"the distances are right, but you made {sweeps} sweeps and read the flag {reads} "
            f"times. It stays 0 in sweep {needed}.",
            "Let the flag end the loop, as soon as it can.",
        )
    return "The distances are right, and the loop ends with the first sweep that changes nothing."
