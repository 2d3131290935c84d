"""Filters that are nearly all ones, or nearly all zeros, tell people apart badly."""

_OVERFULL = 0.7
_NEARLY_EMPTY = 0.03


def fill_warning(mean_fill: float) -> str | None:
    """`mean_fill` is the share of ones in the filters that are not blank, or 0 if all are."""
    if mean_fill > _OVERFULL:
        return (
            f"The filters are overfull: {mean_fill:.1%} of their bits are ones, so strangers look "
            "alike. Lower `load` in the schema, or use fewer bits for each token."
        )
    if 0 < mean_fill < _NEARLY_EMPTY:
        return (
            f"The filters are nearly empty: {mean_fill:.1%} of their bits are ones, so each says "
            "little. Check that the fields have values, or raise `load` in the schema."
        )
    return None
