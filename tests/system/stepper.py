"""Runs inside gdb: steps through main(), and saves each instruction's state as JSON.

The true callers come from watching the calls and returns go by, so they owe nothing to any unwind
table. What gdb's own unwinder says is saved beside them.
"""

import json
import os
import re
from pathlib import Path

import gdb

X86 = ["ax", "bx", "cx", "dx", "si", "di", "bp", "sp", "ip"]
REGISTERS = {
    "i386:x86-64": [f"r{name}" for name in X86] + [f"r{number}" for number in range(8, 16)],
    "i386": [f"e{name}" for name in X86],
    "aarch64": [f"x{number}" for number in range(31)] + ["sp", "pc"],
}
CALL = re.compile(r"\b(call|bl|blr)\b")
RETURN = re.compile(r"\b(ret|retaa|retab|syscall|svc|int)\b")


def number(value):
    return int(value) & ((1 << 8 * value.type.sizeof) - 1)


def backtrace():
    frame, addresses = gdb.newest_frame(), []
    while frame and len(addresses) < 64:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            addresses.append(frame.pc())
        try:
            frame = frame.older()
        except gdb.error:
            break
    return addresses


def trampoline(frame):
    if frame.architecture().name() == "aarch64":
        return number(frame.read_register("x30")) & ((1 << 48) - 1)
    return number(gdb.parse_and_eval("*(unsigned long *)$sp"))


def step_through_main():
    callers = backtrace()[1:]
    depth, steps = len(callers), []
    top = number(gdb.newest_frame().read_register("sp")) + 448
    handler = int(gdb.parse_and_eval("&on_signal"))
    while len(callers) >= depth:
        assert len(steps) < 5000, "main() does not return"
        frame = gdb.newest_frame()
        architecture, pc = frame.architecture(), frame.pc()
        sp = number(frame.read_register("sp"))
        names = REGISTERS[architecture.name()]
        steps.append(
            {
                "registers": [number(frame.read_register(name)) for name in names],
                "stack": bytes(gdb.selected_inferior().read_memory(sp, top - sp)).hex(),
                "truth": [pc, *callers],
                "gdb": backtrace(),
            }
        )
        instruction = architecture.disassemble(pc)[0]
        gdb.execute("stepi", to_string=True)
        frame = gdb.newest_frame()
        # A step into or out of a handler also runs the next instruction under qemu.
        if frame.pc() in (handler, handler + 4) and not 0 <= pc - handler < 4:
            callers[:0] = [trampoline(frame), pc]
        elif CALL.search(instruction["asm"]):
            callers.insert(0, pc + instruction["length"])
        elif RETURN.search(instruction["asm"]) and frame.pc() - callers[0] in (0, 4):
            del callers[0]
    return architecture.name(), steps


def main():
    for setting in ("past-main on", "past-entry on"):
        gdb.execute(f"set backtrace {setting}")
    gdb.execute("break *main")
    if socket := os.environ.get("STEPPER_SOCKET"):
        gdb.execute(f"target remote {socket}")
        gdb.execute("continue")
    else:
        gdb.execute("run")
    architecture, steps = step_through_main()
    pid = os.environ.get("STEPPER_PID") or gdb.selected_inferior().pid
    maps = Path(f"/proc/{pid}/maps").read_text()
    Path("steps.json").write_text(
        json.dumps({"architecture": architecture, "maps": maps, "steps": steps})
    )
    gdb.execute("kill")


main()
