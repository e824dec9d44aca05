"""A Django model field whose value comes from the client in ``settings.FIRN``."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models

from firn._api import Client
from firn._checks import key_name

__all__ = ["IDField"]

if TYPE_CHECKING:
    _BigIntegerField = models.BigIntegerField[int | None, int]
else:
    _BigIntegerField = models.BigIntegerField


class IDField(_BigIntegerField):
    """A bigint that gets a snowflake ID, or an ID of a segment key, when its row is inserted without one.

    The ID is not the field's default, since Django also calls that for forms, checks and migrations.
    """

    def __init__(self, *args: Any, key: str | None = None, **kwargs: Any) -> None:
        self.key = None if key is None else key_name(key)
        super().__init__(*args, **{**_presets(kwargs.get("primary_key", False)), **kwargs})

    def deconstruct(self) -> tuple[str, str, Sequence[Any], dict[str, Any]]:
        name, path, args, kwargs = super().deconstruct()
        for option, preset in _presets(self.primary_key).items():
            kwargs[option] = getattr(self, option)
            if kwargs[option] is preset:
                del kwargs[option]
        if self.key is not None:
            kwargs["key"] = self.key
        return name, path, args, kwargs

    def get_pk_value_on_save(self, instance: models.Model) -> int:
        return self._next_id()

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if add and getattr(model_instance, self.attname) is None:
            setattr(model_instance, self.attname, self._next_id())
        return super().pre_save(model_instance, add)

    def _next_id(self) -> int:
        client = getattr(settings, "FIRN", None)
        if not isinstance(client, Client):
            raise ImproperlyConfigured("IDField needs the setting FIRN = firn.connect(...), or firn.Fake() in tests")
        return (client.snowflake if self.key is None else client.key(self.key)).next()


def _presets(primary_key: bool) -> dict[str, Any]:
    # A primary key with a default, even None, makes save insert a new row without trying an UPDATE first.
    return {"editable": False, "blank": True, **({"default": None} if primary_key else {})}
