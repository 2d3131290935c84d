"""Words that several pages define, so that all define them alike."""

CLK = (
    "A row of 0s and 1s into which a custodian scrambles one person's record, with a secret key "
    "that only custodians hold."
)
CLK_IN_A_SENTENCE = f"A CLK is {CLK[0].lower()}{CLK[1:]}"
