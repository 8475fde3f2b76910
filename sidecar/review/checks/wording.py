"""What a finding says of each fault. A dismissal rests on these words, so they hold no line numbers."""

from typing import NamedTuple

from sidecar.index import (
    Dangling,
    Declaration,
    Declined,
    Displaced,
    Fault,
    LostModule,
    Misdirected,
    Misfit,
    PrototypeConflict,
    Removed,
    RemovedBody,
    RemovedFixture,
    StaleOverride,
    StrayOverride,
    Undefined,
    UndefinedModule,
    UnmetInterface,
    UnreadableProperty,
)
from sidecar.workspace.text import counted

_PARAMETERS = "The parameters as they are now"


class Words(NamedTuple):
    """A finding's words. `note` says what is at the `related` place. A `doubtful` fault is only a warning."""

    title: str
    message: str
    related: Declaration | None = None
    note: str = ""
    doubtful: bool = False


def words_for(fault: Fault, path: str) -> Words:
    """The words for a fault that stands in the file `path`."""
    name = f"`{fault.name}`"
    match fault:
        case Dangling():
            return _dangling(fault, path)
        case Removed():
            return _removed(fault, path)
        case RemovedFixture(home=home):
            message = f"The fixture {name} was removed from {home}, and this code still asks for it."
            return Words(f"The fixture {name} no longer exists", message)
        case RemovedBody(home=home):
            return Words(f"{name} no longer exists", f"{name} is still declared, but its body was removed from {home}.")
        case Misdirected(home=home, sought_in=sought_in):
            return Words(f"{name} is no longer there", f"{name} came from {home}, but is now sought in {sought_in}.")
        case LostModule():
            return Words(f"The module {name} is no longer there", _fate(fault))
        case Undefined():
            return _undefined(fault)
        case UndefinedModule():
            return Words(f"The module {name} does not exist", "The project has no file where this import leads.")
        case Misfit():
            return _misfit(fault)
        case Displaced(function=function, old_parameter=old, new_parameter=new):
            message = f"The parameters changed in {function.path}: what this call gives for `{old}` goes to `{new}`."
            return Words(f"The call no longer fits the parameters of {name}", message, function, _PARAMETERS)
        case UnreadableProperty(getter=getter):
            message = f"{name} is a property that now takes an argument, so reading it raises TypeError."
            return Words(f"{name} can no longer be read", message, getter, _PARAMETERS)
        case UnmetInterface(interface=interface, lacking=lacking, required=required):
            title = f"{name if fault.name else 'This'} no longer implements `{interface}`"
            message = f"It lacks {', '.join(f'`{member}`' for member in lacking)}, as `{interface}` declares it."
            return Words(title, message, required, "What the interface asks for")
        case StrayOverride(base=base):
            message = f"`{base}` has no member of this name with these parameters."
            return Words(f"{name} no longer overrides anything", message)
        case StaleOverride(base=base, successor=successor, renamed=renamed):
            message = f"`{base}.{fault.name}` seems to be `{successor}` now, so calls of it will not reach this method."
            return Words(f"{name} no longer overrides anything", message, renamed, "The new name", doubtful=True)
        case PrototypeConflict(prototype=prototype, parameters=parameters):
            message = f"{prototype.path} declares it with {counted(parameters, 'parameter')}."
            return Words(f"{name} no longer matches its prototype", message, prototype, "The prototype")
    raise TypeError(f"No words are written for {fault!r}.")


def why_declined(declined: Declined) -> str:
    """Why a removal was not judged, as a clause like the reason of any omission."""
    return f"{declined.use.path}:{declined.use.line} may still use {declined.label}, but {declined.doubt}"


def _removed(fault: Removed, path: str) -> Words:
    subject = "The default export" if fault.is_default_export else f"`{fault.name}`"
    home = "this file" if fault.home == path else fault.home
    return _gone(subject, f"{subject} was removed from {home}, and this code still uses it.", fault)


def _dangling(fault: Dangling, path: str) -> Words:
    subject = f"The {fault.noun} `{fault.name}`" if fault.noun else f"`{fault.name}`"
    home = "this file" if fault.home == path else fault.home
    if fault.is_set:
        message = f"{subject} is still set here, but {home} now reads `{fault.successor}`, which nothing sets."
        return Words(f"{subject} is no longer read", message, doubtful=True)
    fate = f"is no longer at {home}" if fault.noun == "template" else f"was removed from {home}"
    return _gone(subject, f"{subject} {fate}, and this line still uses it.", fault)


def _gone(subject: str, opening: str, fault: Removed) -> Words:
    """The words for any removal: the opening sentence, then what it may have become, and then the doubt."""
    sentences = [opening]
    if fault.successor:
        sentences.append(f"It may have been renamed to `{fault.successor}`.")
    if fault.stale_override:
        sentences.append(f"If so, first rename `{fault.stale_override}`, which overrode it.")
    if not fault.doubt:
        return Words(f"{subject} no longer exists", " ".join(sentences))
    sentences.append(f"It may work all the same, since {fault.doubt}.")
    return Words(f"{subject} may no longer exist", " ".join(sentences), doubtful=True)


def _fate(fault: LostModule) -> str:
    if not fault.old_path:
        return "It was deleted."
    if not fault.new_path:
        return f"{fault.old_path} was deleted."
    if fault.new_path == fault.old_path:
        return f"{fault.old_path} is no longer where this import leads."
    return f"{fault.old_path} was moved to {fault.new_path}."


def _undefined(fault: Undefined) -> Words:
    name = f"`{fault.name}`"
    sentences = [
        f"`{fault.holder}` has no {name}." if fault.holder else f"{name} is neither defined nor imported here."
    ]
    if fault.similar:
        sentences.append(f"Did you mean `{fault.similar}`?")
    if not fault.doubt:
        return Words(f"{name} does not exist", " ".join(sentences))
    sentences.append(f"It may work all the same, since {fault.doubt}.")
    return Words(f"{name} may not exist", " ".join(sentences), doubtful=True)


def _misfit(fault: Misfit) -> Words:
    home, given = fault.function.path, counted(fault.arguments, "argument")
    listed = ", ".join(parameter or "_" for parameter in fault.parameters or ())
    if not fault.fitted_before:
        title = f"The call does not fit the parameters of `{fault.name}`"
        if fault.refusal:
            message = f"This call raises {fault.refusal}."
        elif fault.parameters is None:
            message = f"No `{fault.name}` in {home} takes these arguments."
        else:
            message = f"`{fault.name}` in {home} takes ({listed}), and this call gives {given}."
        return Words(title, message, fault.function, "The parameters")
    if fault.refusal:
        outcome = f"so this call raises {fault.refusal}"
    elif fault.parameters is None:
        outcome = "and no longer take these arguments"
    else:
        outcome = f"to ({listed}), and this call gives {given}"
    title = f"The call no longer fits the parameters of `{fault.name}`"
    return Words(title, f"The parameters changed in {home}, {outcome}.", fault.function, _PARAMETERS)
