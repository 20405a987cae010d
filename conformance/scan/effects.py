"""What, in the code that a candidate reaches, keeps a scan from running it."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass

from segcert.conformance.scan.finding import Function
from segcert.conformance.scan.repository import Module
from segcert.conformance.scan.vocabulary import SETTING_UP, words

_FORBIDDEN = {
    "starts a program": (
        r"(subprocess|pty|pexpect|sh|webbrowser|pip)\..*",
        r"os\.(system|popen|fork|exec|spawn|posix_spawn|kill).*",
        r"(torch\.)?multiprocessing\..*(Pool|Process|spawn)",
        r".*\.(ProcessPoolExecutor|create_subprocess_\w+|cpp_extension\.load\w*)|get_ipython",
    ),
    "opens a connection": (
        r"(socket|urllib[23]?|requests|httpx|aiohttp|http|ftplib|smtplib|paramiko|boto3|wget|gdown)\..*",
        r"(wandb|mlflow|visdom|huggingface_hub|torch\.hub)\..*",
        r".*\.(urlopen|urlretrieve|from_pretrained|load_url|init_process_group|open_connection)",
    ),
    "deletes or moves files": (
        r"shutil\.(rmtree|move)|os\.(remove|removedirs|renames?|replace|truncate)|.*\.(unlink|rmdir)",
    ),
    "runs code that cannot be read beforehand": (r"exec|__import__|importlib\.import_module|runpy\..*",),
}
_DEEDS = {deed: re.compile("|".join(patterns)) for deed, patterns in _FORBIDDEN.items()}
_WRITES = re.compile(
    r"shutil\.copy.*|.*\.(write\w*|save\w*|dump|im(write|save)|to_?(csv|excel|json|file)|touch)|.*\.(mkdir|makedirs)"
)
_OUTSIDE = re.compile(r"/\w|~/|\.\.(/|$)|[A-Za-z]:[\\/]")
_OUTSIDE_NAMES = ("__file__", "os.environ", "os.getenv", "pathlib.Path.home")


@dataclass(frozen=True)
class Effects:
    """Of one top-level statement. Each reason names its line."""

    forbidden: list[str]
    writes: list[str]
    """These are harmless with a relative path, which lands in the scratch folder."""
    outside: bool
    """It names a place outside that folder."""


def effects_of(module: Module, top: ast.stmt) -> Effects:
    forbidden, writes, outside = [], [], False
    for node in ast.walk(top):
        if isinstance(node, ast.Constant):
            outside |= bool(_OUTSIDE.match(str(node.value)))
        if not isinstance(node, ast.Call | ast.Name | ast.Attribute):
            continue
        name = module.dotted(node.func if isinstance(node, ast.Call) else node)
        outside |= name in _OUTSIDE_NAMES
        # A function of a library counts wherever it is named, since it can be called under another name.
        if not (isinstance(node, ast.Call) or (name.startswith(("os.", "shutil.", "subprocess.")))):
            continue
        where = f"{name.lstrip('.')} at {module.place(node.lineno)}"
        starred = [f"{home}.{name}" for home in ("os", "shutil") if f"*{home}" in module.imports]
        deeds = [deed for deed, pattern in _DEEDS.items() if any(map(pattern.fullmatch, [name, *starred]))]
        if isinstance(node, ast.Call):
            if _WRITES.fullmatch(name) or _opens_to_write(name, node):
                writes.append(f"it may write outside its scratch folder: {where}")
            asked = words(name.rpartition(".")[2], *(each.arg or "" for each in node.keywords))
            if asked & SETTING_UP and not isinstance(top, Function | ast.ClassDef):
                deeds.append("needs a value from the repository's set-up code")
        forbidden += [f"it {deed}: {where}" for deed in deeds]
    return Effects(forbidden, writes, outside)


def first_hindrance(reached: Iterable[Effects]) -> str | None:
    write, outside = None, False
    for each in reached:
        write, outside = write or next(iter(each.writes), None), outside or each.outside
        if each.forbidden or (write and outside):
            return each.forbidden[0] if each.forbidden else write
    return None


def _opens_to_write(name: str, call: ast.Call) -> bool:
    given = [*call.args, *(each.value for each in call.keywords)]
    modes = (str(each.value) for each in given if isinstance(each, ast.Constant))
    return f".{name}".endswith(".open") and any(re.fullmatch(r"[wax][bt+]*|r[bt]?\+b?", m) for m in modes)
