"""The building that `world.map` or `world.scene` names."""

from gazeslam.sim.building.settings import WorldSettings
from gazeslam.sim.building.site import Site


def open_site(world: WorldSettings, headroom_m: float) -> Site:
    """Its readers are slow to import, so each waits until it is needed."""
    if world.map:
        from gazeslam.sim.sites.maps import open_map

        return open_map(world.map)
    from gazeslam.sim.sites.scenes import open_scene

    return open_scene(world.scene, headroom_m, world.up, world.scale, world.floor_m)
