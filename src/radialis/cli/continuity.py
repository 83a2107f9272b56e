"""What the solver keeps continuous where the material changes, in words."""

from radialis.language.features import switches
from radialis.output.formulas import Writer
from radialis.output.inventory import Continuity
from radialis.problem.statement import Problem
from radialis.solver.equations.contacts import Contact
from radialis.solver.equations.fluxes import Fluxes
from radialis.solver.equations.jumps import at_some_times, jump_sites
from radialis.solver.equations.structure import Structure


def infer(problem: Problem) -> Continuity:
    """Also raises what the solver would about the equations' orders, their conditions' counts, and their fluxes."""
    structure = Structure(problem)
    fluxes = Fluxes(problem, structure)
    jumping = at_some_times(fluxes.jumping, problem.span)
    levels = [level for level in switches(jumping) if level.op != "region"]
    jumps = [sites for level in levels if (sites := jump_sites(jumping, level, problem.domain))[0].size]
    if not (jumps or problem.interfaces or problem.keys.get("regions")):
        return Continuity()
    writer = Writer(problem.scope, problem.fields)
    traces = [writer.text(fluxes.trace(channel)) for channel in structure.channels]
    flows = [writer.text(fluxes.flux(channel)) for channel in structure.channels if not channel.is_carried]
    replaced = {
        interface.name: [traces[k] for k in Contact(interface, structure, problem.domain, lambda own: own).channels]
        for interface in problem.interfaces
    }
    return Continuity(traces, flows, replaced, jumps)
