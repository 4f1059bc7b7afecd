"""How each method is trained. A new method is one module here and one entry in `RECIPES`."""

from pydantic import ValidationError

from brinell.errors import InputError, explain
from brinell_cloud.training.recipes.fmd_dbn import FmdDbnRecipe
from brinell_cloud.training.recipes.fusion import FusionRecipe
from brinell_cloud.training.recipes.mvmd_svm import MvmdSvmRecipe
from brinell_cloud.training.recipes.recipe import Recipe
from brinell_cloud.training.settings import TrainingSettings

RECIPES: dict[str, type[Recipe]] = {"fusion": FusionRecipe, "mvmd-svm": MvmdSvmRecipe, "fmd-dbn": FmdDbnRecipe}


def recipe_for(settings: TrainingSettings) -> Recipe:
    if settings.method not in RECIPES:
        raise InputError(f"unknown method {settings.method!r}: use one of {', '.join(RECIPES)}")
    recipe = RECIPES[settings.method]
    try:
        return recipe.model_validate(settings.options)
    except ValidationError as error:
        raise InputError(
            f"{explain(error)}; the options of {settings.method} are {', '.join(recipe.model_fields)}"
        ) from error
