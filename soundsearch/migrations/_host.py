"""Find the host's migration that the app's first migration must follow."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec

from django.db import migrations
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.operations.base import Operation


def sound_model_dependency(label: str) -> tuple[str, str]:
    """The migration that gave the model its name.

    `__first__` is too early if the model came later. `__latest__` would make the history
    inconsistent as soon as the host adds a migration.
    """
    app, model = label.split(".")
    package, _ = MigrationLoader.migrations_module(app)
    spec = find_spec(package) if package else None
    modules = pkgutil.iter_modules(spec.submodule_search_locations or [] if spec else [])
    names = sorted(module.name for module in modules if module.name[0] not in "_~")
    for name in reversed(names):
        migration = getattr(import_module(f"{package}.{name}"), "Migration", None)
        # While a squashed migration still lists what it replaces, those may be the ones that run.
        if not migration or set(names) & {old for _, old in migration.replaces}:
            continue
        if _introduces(migration.operations, model.lower()):
            return app, name
    return app, "__first__"


def _introduces(operations: Iterable[Operation], model: str) -> bool:
    for operation in operations:
        if isinstance(operation, migrations.SeparateDatabaseAndState):
            if _introduces(operation.state_operations, model):
                return True
        elif (isinstance(operation, migrations.CreateModel) and operation.name_lower == model) or (
            isinstance(operation, migrations.RenameModel) and operation.new_name_lower == model
        ):
            return True
    return False
