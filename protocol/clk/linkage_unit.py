"""The linkage unit of the CLK protocol, which compares the CLKs that it was sent."""

from nearlink.protocol.session.linkage_unit import LinkageUnitSession
from nearlink.protocol.session.machine import Job


class LinkageUnit(LinkageUnitSession):
    def job(self) -> Job | None:
        if self.state != "matching":
            return None
        filters = [self._uploaded(name) for name in self.peers]
        release, plan, persons = self._releaser(), self.plan, self._persons()

        def match() -> dict[str, bytes]:
            from nearlink.core.matching.link import link_filters

            with self._open_workers() as workers:
                linkage = link_filters(
                    filters,
                    plan.scoring,
                    plan.schema,
                    workers,
                    self._progress,
                    persons,
                    self._known(),
                )
            return release(linkage)

        return match
