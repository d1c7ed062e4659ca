"""From a model's name, or a plug-in, and dotted settings to an `Attention`."""

from gazeslam.attention.attend import Attention, SaliencyModel
from gazeslam.attention.settings import AttentionSettings
from gazeslam.base.errors import InputError
from gazeslam.base.settings import Settings
from gazeslam.overrides import SettingsLike, as_overrides
from gazeslam.plugins import options_not_taken, split_plugins
from gazeslam.scenarios.validation import validate

Model = str | SaliencyModel | None


class _Tables(Settings):
    attention: AttentionSettings


def choose_attention(model: Model, settings: SettingsLike, default_model: str = "blend") -> Attention:
    """`model` wins over `attention.model` in the settings. A plug-in's map is used just as it comes."""
    overrides = {"attention.model": default_model, **as_overrides(settings)}
    if model is not None:
        overrides["attention.model"] = model
    plain, plugins = split_plugins(overrides)
    plugin = plugins.pop("attention.model", None)
    if plugins:
        raise InputError(f"{', '.join(plugins)} has no effect on photographs; only attention.* applies")
    chosen = validate(_Tables, {"attention": {}}, "settings", plain).attention
    if unused := options_not_taken("attention", chosen.options, {plugin.key: plugin} if plugin else {}):
        raise InputError("\n".join(unused.values()))
    if plugin is None:
        return Attention(chosen)
    return Attention(chosen.model_copy(update={"model": plugin.spec}), plugin.build(chosen.options))
