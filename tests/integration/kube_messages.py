"""Writes the table of Protocol Buffers messages, from the descriptors inside the real kubectl."""

import json
import re
import zlib
from contextlib import suppress
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError

from incident_env.backends.kubernetes import protobuf
from incident_env.kube.api.kinds import KINDS
from incident_env.kube.api.shapes import LIST, MAP, fields_of
from tests.integration.control_plane import BIN

TABLE = Path(protobuf.__file__).with_name("messages.json")

OPTIONS = [
    ".k8s.io.api.authorization.v1.SelfSubjectAccessReview",
    ".k8s.io.api.authorization.v1.SelfSubjectRulesReview",
    ".k8s.io.api.authorization.v1.SubjectAccessReview",
    ".k8s.io.api.authentication.v1.SelfSubjectReview",
    ".k8s.io.api.autoscaling.v1.Scale",
    ".k8s.io.api.policy.v1.Eviction",
]
SCALARS = {
    FieldDescriptorProto.TYPE_STRING: "string",
    FieldDescriptorProto.TYPE_BYTES: "bytes",
    FieldDescriptorProto.TYPE_BOOL: "bool",
    FieldDescriptorProto.TYPE_INT32: "int",
    FieldDescriptorProto.TYPE_INT64: "int",
}
SPELLED_OUT = ("Quantity", "IntOrString", "Time", "MicroTime")
LEFT_OUT = ("status", "managedFields")


def descriptors():
    """Each message by its full name. Go keeps the descriptor of each file gzipped."""
    program, found = memoryview((BIN / "kubectl").read_bytes()), {}
    for header in re.finditer(rb"\x1f\x8b\x08\x00\x00\x00\x00\x00", program):
        with suppress(zlib.error, DecodeError):
            packed = program[header.start() : header.start() + 100_000]
            file = FileDescriptorProto.FromString(zlib.decompressobj(31).decompress(packed))
            for message in file.message_type:
                found[name := f".{file.package}.{message.name}"] = message
                found |= {f"{name}.{each.name}": each for each in message.nested_type}
    return found


def shape_of(field, struct, known, messages):
    """A message that it needs is added to `messages`. `struct` has its fields in JSON, if it is inlined."""
    if field.type in SCALARS:
        return SCALARS[field.type]
    message = known[field.type_name]
    if message.options.map_entry:
        return MAP + shape_of(message.field[1], "", known, messages)
    if message.name not in (*SPELLED_OUT, *messages):
        add(message, struct or message.name, known, messages)
    return message.name


def add(message, struct, known, messages):
    fields = messages[message.name] = {}
    in_json = {name.lower(): name for name in fields_of(struct)}
    for field in sorted(message.field, key=lambda each: each.number):
        if field.name not in LEFT_OUT:
            name = in_json.get(field.name.lower(), "+") if in_json else field.name
            assert name != "+" or field.type not in SCALARS, (message.name, field.name)
            shape = shape_of(field, struct if name == "+" else "", known, messages)
            is_list = field.label == field.LABEL_REPEATED and not shape.startswith(MAP)
            fields[str(field.number)] = f"{name} {LIST * is_list}{shape}"


def table():
    known, messages, names = descriptors(), {}, list(OPTIONS)
    for kind in KINDS:
        package = f"{kind.group.partition('.')[0] or 'core'}.{kind.api_version.rpartition('/')[2]}"
        if not kind.read_only and kind.name != "ControllerRevision":  # whose data is JSON inside
            names.append(f".k8s.io.api.{package}.{kind.name}")
    for name in names:
        add(known[name], known[name].name, known, messages)
    return messages


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(fields)}" for name, fields in sorted(table().items())]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
