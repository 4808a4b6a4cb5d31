"""A strict reader of HPROF 1.0.2 with ids of 8 bytes. It shares nothing with the VM's writer."""

import struct
from collections.abc import Iterator

OBJECT = 2
LETTERS = {OBJECT: "Q", 4: "?", 5: "H", 6: "f", 7: "d", 8: "b", 9: "h", 10: "i", 11: "q"}
ROOT_LAYOUTS = {1: "QQ", 2: "QII", 3: "QII", 5: "Q", 8: "QII"}


class Dump:
    def __init__(self, data: bytes) -> None:
        self.data, self.place = data, len(b"JAVA PROFILE 1.0.2\0")
        self.texts: dict[int, str] = {}
        self.class_names: dict[int, str] = {}
        self.classes: dict[int, tuple[int, list[tuple[str, int]]]] = {}  # The superclass, and the fields.
        self.statics: dict[tuple[str, str], int] = {}
        self.instances: dict[int, tuple[int, int, int]] = {}  # The class, and where the values lie.
        self.arrays: dict[int, tuple[int, ...]] = {}  # Only those of objects and of longs have their elements.
        self.references: set[int] = set()
        assert data.startswith(b"JAVA PROFILE 1.0.2\0") and self.take("IQ")[0] == 8
        while self.read_record():
            pass
        assert self.place == len(data), "something follows the end"
        self.layouts = {klass: list(self.fields_of(klass)) for klass in self.classes}
        self.formats = {klass: struct.Struct(">" + "".join(LETTERS[kind] for _, kind in fields))
                        for klass, fields in self.layouts.items()}

    def take(self, layout: str) -> tuple[int, ...]:
        values = struct.unpack_from(">" + layout, self.data, self.place)
        self.place += struct.calcsize(">" + layout)
        return values

    def read_record(self) -> bool:
        tag, _, size = self.take("BII")
        end = self.place + size
        if tag == 1:
            [text] = self.take("Q")
            self.texts[text] = self.data[self.place:end].decode(errors="replace")
        elif tag == 2:
            _, klass, _, name = self.take("IQIQ")
            self.class_names[klass] = self.texts[name]
        elif tag == 0x1c:
            while self.place < end:
                self.read_part()
            assert self.place == end
        self.place = end
        return tag != 0x2c

    def read_part(self) -> None:
        [tag] = self.take("B")
        if tag == 0x21:
            instance, _, klass, size = self.take("QIQI")
            assert instance not in self.instances
            self.instances[instance] = klass, self.place, self.place + size
            self.place += size
        elif tag == 0x22:
            array, _, length, klass = self.take("QIIQ")
            self.arrays[array] = self.take(f"{length}Q")
            self.references.update(self.arrays[array], [klass])
        elif tag == 0x23:
            array, _, length, kind = self.take("QIIB")
            size = length * struct.calcsize(LETTERS[kind])
            self.arrays[array] = self.take(f"{length}q" if LETTERS[kind] == "q" else f"{size}x")
        elif tag == 0x20:
            self.read_class()
        else:
            self.references.add(self.take(ROOT_LAYOUTS[tag])[0])

    def read_class(self) -> None:
        klass, _, *others, _, constants, statics = self.take("QI6QIHH")
        assert constants == 0
        self.references.update(others)
        for _ in range(statics):
            name, kind = self.take("QB")
            [value] = self.take(LETTERS[kind])
            self.statics[self.class_names[klass], self.texts[name]] = value
            if kind == OBJECT:
                self.references.add(value)
        fields = [self.take("QB") for _ in range(self.take("H")[0])]
        self.classes[klass] = others[0], [(self.texts[name], kind) for name, kind in fields]

    def fields_of(self, klass: int) -> Iterator[tuple[str, int]]:
        while klass:
            klass, fields = self.classes[klass]
            yield from fields

    def values(self, instance: int) -> Iterator[tuple[tuple[str, int], int]]:
        klass, start, end = self.instances[instance]
        return zip(self.layouts[klass], self.formats[klass].unpack(self.data[start:end]), strict=True)

    def field(self, instance: int, wanted: str) -> int:
        return next(value for (name, _), value in self.values(instance) if name == wanted)

    def count(self, class_name: str) -> int:
        return sum(self.class_names[klass] == class_name for klass, _, _ in self.instances.values())

    def dangling(self) -> set[int]:
        """The ids that something refers to and that nothing has."""
        in_fields = {value for instance in self.instances for (_, kind), value in self.values(instance)
                     if kind == OBJECT}
        return (self.references | in_fields).difference([0], self.instances, self.arrays, self.classes)
