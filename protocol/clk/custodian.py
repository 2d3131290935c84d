"""The custodian of the CLK protocol. It never sees an id or a plain record, only CLKs."""

from nearlink.protocol.session.custodian import CustodianSession


class Custodian(CustodianSession):
    pass
