"""Words that several pages define, so that all define them alike."""

CLK = (
    "A row of 0s and 1s into which a custodian scrambles one person's record, with a secret key "
    "that only custodians hold."
)
CLK_IN_A_SENTENCE = f"A CLK is {CLK[0].lower()}{CLK[1:]}"
PRESET_WORDS = {
    "standard": "The default preset: one CLK, with an address compared by spelling and by place.",
    "article": "The preset of Wilko Henecka's “Distance aware address encoding for "
    "Privacy-Preserving Record Linkage” (2019), which compares an address by its place alone.",
    "ngram": "The classic CLK, which compares an address by its spelling alone.",
    "fields": "A preset with a filter for each field, so that each can be weighed apart.",
    "hardened": "The standard preset with diffusion, which mixes the bits by XOR.",
}
