"""Which machine each row of a spreadsheet means. Case and spacing do not make another machine, or another area."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from brinell.errors import InputError
from brinell_cloud.commissioning.sheet import Mistake, Row
from brinell_cloud.plant import machines
from brinell_cloud.plant.machines import spelling
from brinell_cloud.store.queries import insert_missing
from brinell_cloud.store.tables import Area, Machine, Point


class Homes:
    def __init__(self, session: Session, rows: dict[int, Row], points: list[Point], mistakes: list[Mistake]) -> None:
        self._session, self.new = session, list[Machine]()
        self.of_row: dict[int, Machine | None] = {}
        """It lacks the rows that have a mistake."""
        self.redescribed: dict[Machine, int] = {}
        """With the row that describes each."""
        self._areas = {spelling(name): name for name in session.scalars(select(Area.name))}
        self._named: defaultdict[str, list[Machine]] = defaultdict(list)
        for machine in session.scalars(select(Machine).filter_by(retired=None)):
            self._named[spelling(machine.name)].append(machine)
        self._present = {point.id: point.machine for point in points if not point.retired}
        self._members: defaultdict[Machine | None, set[str]] = defaultdict(set)
        for point, own in self._present.items():
            self._members[own].add(point)
        self._listed: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for row in rows.values():
            self._listed[_address(row.area, row.machine)].add(row.point)
        self._said: dict[tuple[Machine, str], tuple[int, object]] = {}
        # A row with no area may mean a machine that a later row places.
        for line, row in sorted(rows.items(), key=lambda item: "area" not in item[1].model_fields_set):
            try:
                self.of_row[line] = self._described(self._home(row, row.machine), line, row) if row.machine else None
            except InputError as error:
                mistakes.append(Mistake(line, str(error)))

    def write(self) -> None:
        if self._areas:
            areas = [{"name": name} for name in self._areas.values()]
            self._session.execute(insert_missing(self._session, Area), areas)
        self._session.add_all(self.new)

    def _home(self, row: Row, name: str) -> Machine:
        namesakes, present = self._named[spelling(name)], self._present.get(row.point)
        is_placed = "area" in row.model_fields_set
        there = [own for own in namesakes if spelling(own.area or "") == spelling(row.area or "")]
        if present and present in (there if is_placed else namesakes):
            return present
        if there or (not is_placed and len(namesakes) == 1):
            return (there or namesakes)[0]
        if not is_placed and namesakes:
            raise InputError(f"{len(namesakes)} machines are named {name}; give this one's area")
        area = self._areas.setdefault(spelling(row.area), row.area) if row.area else None
        if not (machine := next((own for own in namesakes if self._has_moved(own, row)), None)):
            self.new.append(machine := machines.blank(name))
            namesakes.append(machine)
        machines.set_address(machine, machine.name, area)
        return machine

    def _has_moved(self, machine: Machine, row: Row) -> bool:
        """Whether the sheet gives this machine another area, rather than naming a second one."""
        listed, members = self._listed[_address(row.area, row.machine)], self._members[machine]
        if not machine.area:
            return machine not in self.new and (not members or bool(members & listed))
        return bool(members) and members <= listed and not self._listed[_address(machine.area, machine.name)]

    def _described(self, machine: Machine, line: int, row: Row) -> Machine:
        for column, value in (("criticality", row.criticality), ("train", row.train)):
            if value is not None and (said := self._said.setdefault((machine, column), (line, value)))[1] != value:
                raise InputError(f"{column}: row {said[0]} gives this machine another")
        machine.criticality = row.criticality or machine.criticality
        if row.train is not None and row.train != machine.description:
            machine.description, self.redescribed[machine] = row.train, line
        return machine


def _address(area: str | None, name: str | None) -> tuple[str, str]:
    return spelling(area or ""), spelling(name or "")
