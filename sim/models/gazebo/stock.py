"""Stand-ins for the materials that come with Gazebo Classic, for where it is not installed."""

from gazeslam.sim.decor.surfaces import SURFACES
from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.looks import TRANSPARENCY, Look
from gazeslam.sim.streams import stream

# The diffuse colour that Gazebo gives each name.
_COLOURS = {
    "Black BlackTransparent": (0, 0, 0),
    "FlatBlack": (0.1, 0.1, 0.1),
    "DarkGrey DarkGray": (0.175, 0.175, 0.175),
    "GreyTransparent": (0.5, 0.5, 0.5),
    "Grey Gray EditorPlane": (0.7, 0.7, 0.7),
    "White WhiteGlow JointAnchor Editor": (1, 1, 1),
    "Red RedGlow RedTransparent RedTransparentOverlay LightOff": (1, 0, 0),
    "RedBright": (0.87, 0.26, 0.07),
    "Pioneer2Body": (0.681, 0.001, 0.001),
    "Orange OrangeTransparentOverlay": (1, 0.509, 0.047),
    "OrangeTransparent": (1, 0.44, 0),
    "DarkOrangeTransparentOverlay": (0.6, 0.305, 0.028),
    "Gold": (0.8, 0.649, 0.121),
    "Yellow YellowGlow YellowTransparent": (1, 1, 0),
    "ZincYellow": (0.973, 0.953, 0.208),
    "DarkYellow": (0.7, 0.7, 0),
    "Green GreenGlow GreenTransparent GreenTransparentOverlay LightOn": (0, 1, 0),
    "Turquoise TurquoiseGlow TurquoiseGlowOutline": (0, 1, 1),
    "Blue SkyBlue BlueGlow BlueTransparent BlueTransparentOverlay BlueLaser": (0, 0, 1),
    "LightBlueLaser": (0.5, 0.5, 1),
    "Indigo": (0.33, 0, 0.5),
    "Purple PurpleGlow": (1, 0, 1),
    "DarkMagentaTransparent": (0.6, 0, 0.6),
}
_BY_NAME = {f"gazebo/{name}": colour for names, colour in _COLOURS.items() for name in names.lower().split()}
# For a textured material with this word in its name: the surface of ours that replaces it, and a tint.
_PICTURES = {
    "wood": ("wood", (0.8, 0.6, 0.4)),
    "brick": ("brick", (1.0, 1.0, 1.0)),
    "tile": ("tiles", (0.85, 0.85, 0.82)),
    "wall": ("plaster", (0.95, 0.95, 0.92)),
}


def stock_look(name: str, assets: Assets, place: str) -> Look | None:
    """The look of a material that no script defines. Warns, unless it is one of Gazebo's plain colours."""
    if colour := _BY_NAME.get(name.lower()):
        if "transparent" in name.lower() or name.lower().endswith("laser"):
            assets.unread(TRANSPARENCY, place)
        return Look(tint=colour)
    for word, (surface, tint) in _PICTURES.items():
        if word in name.lower():
            assets.warn(f"cannot find the material {name}; our own {surface} stands in for it")
            return Look(assets.shared(SURFACES[surface].paint(stream(0, surface))), tint)
    assets.note(f"cannot find the material {name}")
    return None
