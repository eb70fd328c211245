"""How often the live comparison calls equal arms different, and how often it finds a planted gain.

python -m benchmarks.comparison
"""

import os

import django

EQUAL_ARMS = {
    "50/50": {},
    "90/10": {"shares": (0.9, 0.1)},
    "40/20/20/20": {"shares": (0.4, 0.2, 0.2, 0.2)},
    "50/50 for each view": {"each_view": True},
}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.measuring.simulation import share_called

    for name, audience in EQUAL_ARMS.items():
        print(f"Equal arms, {name}: {share_called({'better', 'worse'}, readers=2000, **audience):.1%} called different")
    print(f"A gain of 20%, 50/50: {share_called({'better'}, readers=10_000, lift=0.2):.1%} found")


if __name__ == "__main__":
    main()
