"""Accounts in the admin."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import User
from django_celery_beat import admin as beat_admin  # noqa: F401  Registered first, to be taken off below.
from django_celery_beat import models as beat

# A model's schedule is edited on the model. The scheduler's own tables would only be a second, looser way.
admin.site.unregister(
    [User, beat.PeriodicTask, beat.CrontabSchedule, beat.IntervalSchedule, beat.SolarSchedule, beat.ClockedSchedule]
)

# The index is sorted by these names, which so come after the data and the models.
for label, title in {"axes": "Sign-in attempts", "knox": "Tokens for the API", "auth": "Users and roles"}.items():
    apps.get_app_config(label).verbose_name = title


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    """A user's group is their role. Every role but Reader works in the admin."""

    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "email", "groups"]})]

    def save_related(self, request: Any, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if form.instance.groups.exclude(name="Reader").exists():
            User.objects.filter(pk=form.instance.pk).update(is_staff=True)
