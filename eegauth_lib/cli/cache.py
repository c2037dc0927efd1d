"""`eegauth cache`: where the features are kept, and how to be rid of them."""

import argparse


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "cache",
        help="show or clear the feature cache",
        description="Show or clear the cache of features. EEGAUTH_CACHE moves it, and "
        "EEGAUTH_CACHE_GB limits its size.",
    )
    parser.add_argument("action", nargs="?", choices=("show", "clear"), default="show")
    parser.set_defaults(handler=manage_cache)


def manage_cache(args: argparse.Namespace) -> int:
    from .._utils import cache

    contents = f"{cache.size() / 1e6:,.1f} MB of features in {cache.cache_folder()}"
    if args.action == "clear":
        cache.clear()
        print(f"Deleted {contents}")
    else:
        print(f"{contents} (the limit is {cache.limit() / 1e9:g} GB)")
    return 0
