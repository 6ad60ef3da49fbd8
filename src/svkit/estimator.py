"""scikit-learn's rules for a model. Stages use the same models, so scikit-learn is imported only when it asks."""

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self


class Estimator:
    """A subclass takes its settings in `__init__`. Its annotations name what `fit` learns, and an archive stores."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name. None of them is an estimator, so `deep` changes nothing."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **settings: Any) -> Self:
        """Change some `settings`, for the next `fit`."""
        if unknown := sorted(settings.keys() - self.get_params().keys()):
            raise ValueError(f"{type(self).__name__} has no setting '{unknown[0]}'. It has {list(self.get_params())}.")
        vars(self).update(settings)
        return self

    def with_settings(self, recorded: Mapping[str, Any]) -> Self:
        """Take those of its settings that an archive has `recorded`."""
        stored = {name.replace("-", "_"): value for name, value in recorded.items()}
        return self.set_params(**{name: stored[name] for name in self.get_params() if name in stored})

    def fit_transform(self: Any, X: Any, y: Any = None, **options: Any) -> Any:
        """`fit` on `X`, `y` and any `options`, and then `transform` `X`."""
        return self.fit(X, y, **options).transform(X)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.get_params().items())})"

    def __bool__(self) -> bool:
        return True

    def __sklearn_is_fitted__(self) -> bool:
        return inspect.get_annotations(type(self)).keys() <= vars(self).keys()

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags())

    if not TYPE_CHECKING:  # or any name would pass the check of types

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_") and not self.__sklearn_is_fitted__():
                from sklearn.exceptions import NotFittedError

                raise NotFittedError(f"This {type(self).__name__} is not fitted, so it has no {name}. Call fit first.")
            raise AttributeError(f"{type(self).__name__} has no attribute '{name}'")
