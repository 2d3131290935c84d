"""The custodian of the CLK protocol."""

from nearlink.core.base.arrays import Filters
from nearlink.core.base.randomness import DeriveKey
from nearlink.protocol.session.custodian import CustodianSession


class Custodian(CustodianSession):
    def _upload_of(self, filters: Filters, derive: DeriveKey) -> tuple[Filters, dict[str, bytes]]:
        return filters, {}
