"""What is defined and used where, ranked search and grep, for any snapshot. Other packages import only these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sidecar.index.catalog import family_of as family_of
    from sidecar.index.catalog import is_resolved as is_resolved
    from sidecar.index.catalog import language_of as language_of
    from sidecar.index.changes.comparison import Comparison as Comparison
    from sidecar.index.changes.comparison import comparing as comparing
    from sidecar.index.changes.faults import BytePosition as BytePosition
    from sidecar.index.changes.faults import Dangling as Dangling
    from sidecar.index.changes.faults import Declaration as Declaration
    from sidecar.index.changes.faults import Declined as Declined
    from sidecar.index.changes.faults import Displaced as Displaced
    from sidecar.index.changes.faults import Fault as Fault
    from sidecar.index.changes.faults import LostModule as LostModule
    from sidecar.index.changes.faults import Misdirected as Misdirected
    from sidecar.index.changes.faults import Misfit as Misfit
    from sidecar.index.changes.faults import PrototypeConflict as PrototypeConflict
    from sidecar.index.changes.faults import Removed as Removed
    from sidecar.index.changes.faults import RemovedBody as RemovedBody
    from sidecar.index.changes.faults import RemovedFixture as RemovedFixture
    from sidecar.index.changes.faults import StaleOverride as StaleOverride
    from sidecar.index.changes.faults import StrayOverride as StrayOverride
    from sidecar.index.changes.faults import Undefined as Undefined
    from sidecar.index.changes.faults import UndefinedModule as UndefinedModule
    from sidecar.index.changes.faults import UnmetInterface as UnmetInterface
    from sidecar.index.changes.faults import UnreadableProperty as UnreadableProperty
    from sidecar.index.facts import Definition as Definition
    from sidecar.index.facts.unit import FILE as FILE
    from sidecar.index.facts.unit import FUNCTIONS as FUNCTIONS
    from sidecar.index.facts.unit import TYPES as TYPES
    from sidecar.index.facts.unit import VALUES as VALUES
    from sidecar.index.facts.unit import Symbol as Symbol
    from sidecar.index.facts.unit import Use as Use
    from sidecar.index.graph.facade import Graph as Graph
    from sidecar.index.graph.links import Edge as Edge
    from sidecar.index.graph.questions import Link as Link
    from sidecar.index.graph.routes.addresses import Address as Address
    from sidecar.index.graph.routes.addresses import address_in as address_in
    from sidecar.index.graph.routes.addresses import fixed_parts as fixed_parts
    from sidecar.index.graph.routes.values import Entry as Entry
    from sidecar.index.graph.values import Ref as Ref
    from sidecar.index.graph.wiring.finder import is_read_by_rules as is_read_by_rules
    from sidecar.index.graph.wiring.finder import is_wired as is_wired
    from sidecar.index.index import Index as Index
    from sidecar.index.installed.lookup import InLibraries as InLibraries
    from sidecar.index.installed.lookup import library_definitions as library_definitions
    from sidecar.index.installed.lookup import library_outline as library_outline
    from sidecar.index.layout import FOLDER_SCOPED as FOLDER_SCOPED
    from sidecar.index.layout import module_of as module_of
    from sidecar.index.layout import role_of as role_of
    from sidecar.index.search.grep import WINDOW as WINDOW
    from sidecar.index.search.grep import Match as Match
    from sidecar.index.search.grep import Matches as Matches
    from sidecar.index.search.symbols import LESSER_KINDS as LESSER_KINDS
    from sidecar.index.search.symbols import Hit as Hit
    from sidecar.index.search.symbols import Site as Site
    from sidecar.index.syntax import SyntaxFault as SyntaxFault
    from sidecar.index.syntax import is_parsed as is_parsed
    from sidecar.index.syntax import new_syntax_fault as new_syntax_fault
    from sidecar.index.terms import count_terms as count_terms
    from sidecar.index.terms import plain_words as plain_words
    from sidecar.index.view import Stats as Stats
    from sidecar.index.view import View as View

_HOMES = {
    "catalog": "family_of is_resolved language_of",
    "changes.comparison": "Comparison comparing",
    "changes.faults": "Declaration Declined Displaced Fault LostModule Misdirected Misfit BytePosition"
    " PrototypeConflict Removed RemovedBody RemovedFixture StaleOverride StrayOverride Undefined"
    " UndefinedModule UnmetInterface UnreadableProperty Dangling",
    "facts": "Definition",
    "facts.unit": "FILE FUNCTIONS TYPES VALUES Symbol Use",
    "graph.facade": "Graph",
    "graph.links": "Edge",
    "graph.questions": "Link",
    "graph.routes.addresses": "Address address_in fixed_parts",
    "graph.routes.values": "Entry",
    "graph.values": "Ref",
    "graph.wiring.finder": "is_read_by_rules is_wired",
    "index": "Index",
    "installed.lookup": "InLibraries library_definitions library_outline",
    "layout": "FOLDER_SCOPED module_of role_of",
    "search.grep": "WINDOW Match Matches",
    "search.symbols": "LESSER_KINDS Hit Site",
    "syntax": "SyntaxFault is_parsed new_syntax_fault",
    "terms": "count_terms plain_words",
    "view": "Stats View",
}

# A type checker that saw this would accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports on first use, since a parse worker or a short command needs only a part of the index."""
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
