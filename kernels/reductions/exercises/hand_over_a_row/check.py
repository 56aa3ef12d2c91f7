import numpy as np

from helpers.exercises.cuda import CudaAttempt

CHAIN = (
    "Follow the chain from that store to that load: a barrier, a fence of device scope, the "
    "counter, another fence, another barrier. Which link is missing?"
)
STRICT = (
    "Only a trace with `strict=True` reports this: it does not trust `volatile`, or a counter with "
    f"no acquire. {CHAIN} One thread must do the atomic, and pass the fence on each side of it."
)
RESET = "Only the last block may clear the count, once it knows that it is the last."
PLAIN = "Keep to plain loads and stores for the rows, and one arrival for each block."
# The usual advice on a race is for kernels with no handover.
ON_A_RACE = {r"a race\..* reads partials": CHAIN, r"writes arrived|arrived.* writes at": RESET}
ON_A_STRICT_RACE = {
    "read-only cache": "Read `partials` with a plain load, and not with `__ldg`.",
    **ON_A_RACE,
    r"a race\..* reads partials": STRICT,
}


def check(attempt: CudaAttempt) -> str:
    for blocks, rows in attempt.cases("(blocks, rows)", [(3, 10), (1, 2), (5, 23)]):
        table = attempt.rng.integers(-1000, 1000, (rows, 256), dtype=np.int32)
        partials = attempt.output("partials", blocks * 256, np.int32)
        arrived = attempt.inout("arrived", np.zeros(1, np.uint32))
        sums = attempt.output("sums", 256, np.int32)
        source = attempt.input("table", table)
        arguments = source, partials, arrived, sums, rows
        attempt.launch("column_sums", 256 * blocks, *arguments, hazard_advice=ON_A_RACE)
        attempt.expect(sums, table.sum(axis=0), "The last block adds up every row of `partials`.")
        attempt.expect(arrived, [0], "The last block must set the count to 0 for the next launch.")
        attempt.launch(
            "column_sums", 256 * blocks, *arguments, strict=True, hazard_advice=ON_A_STRICT_RACE
        )
    attempt.require(
        attempt.trace.atomics_on("arrived").sum() >= blocks,
        "the sums are right, but not every block counts itself in `arrived`.",
        "Keep the count, and let the block that arrives last finish the sums.",
    )
    attempt.at_most("global_atomic_requests", blocks + 1, PLAIN)
    attempt.require(
        attempt.requests(r"\bst\S*\.(relaxed|release)\S*\.(gpu|sys)") <= 1,  # to clear the count
        "the rows are stored atomically. That is no race, but the last block may still read a row "
        "before it is stored.",
        PLAIN,
    )
    sectors = 32 * (rows + blocks) + 8 * blocks  # each warp may load the count too
    attempt.at_most("global_load_sectors", sectors, "Read each row once.")
    return "The sums are right, and every block's row is ordered before the last block's loads."
