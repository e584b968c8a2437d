"""Records how the `ipaddress` module that Salt uses reads addresses and networks."""

import ipaddress
import json
from collections.abc import Callable
from pathlib import Path

import salt.version

TEXTS = """
0.0.0.0 192.0.2.1 255.255.255.255 256.0.0.1 192.0.2 192.0.2.1.1 192.0.02.1 192.0.2.-1 1e1.0.0.1 web1
:: ::1 1:: 2001:DB8::1 2001:db8:0:0:1:0:0:1 1:0:0:2:0:0:0:3 1:0:2:3:4:5:6:7 1:2:3:4:5:6:7:: ::2:3:4:5:6:7:8
10:0:0:100:0:0:0:0 a0:0:1:2:3:4:5:6 1:2:3:4:5:6:7 1:2:3:4:5:6:7:8:9 1::2::3 :1::2 1::2: ::: 1:2:3:4::5:6:7:8
::12345 ::g 64:ff9b::192.0.2.1 1:2:3:4:5:6:192.0.2.1 ::192.0.2 192.0.2.1:: fe80::1%eth0 fe80::1% 192.0.2.1%eth0
192.0.2.0/24 192.0.2.1/24 192.0.2.1/32 192.0.2.0/33 0.0.0.0/0 192.0.2.0/ 192.0.2.0/024 192.0.2.0/+24 192.0.2.0/24/1
192.0.2.0/255.255.255.0 192.0.2.0/0.0.0.255 192.0.2.0/255.0.255.0 0.0.0.0/0.0.0.0 192.0.2.1/255.255.255.255
2001:db8::/32 2001:db8::1/32 2001:db8::/129 ::/0 2001:db8::/255.0.0.0
"""


def attempt(read: Callable[[str], object], text: str) -> str | None:
    try:
        return str(read(text))
    except ValueError:
        return None


def main() -> None:
    rows = [[text, attempt(ipaddress.ip_address, text), attempt(ipaddress.ip_network, text)] for text in TEXTS.split()]
    lines = ",\n".join(json.dumps(row) for row in rows)
    Path("fixtures/match/addresses.json").write_text(
        f'{{"format": 1, "salt": "{salt.version.__version__}", "rows": [\n{lines}\n]}}\n'
    )


if __name__ == "__main__":
    main()
