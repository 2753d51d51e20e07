from typing import Any

from django.contrib import admin
from django.contrib.auth import views as auth
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework import permissions, routers

from corrdb import views
from corrdb.rest.tokens import TokenViewSet
from datasets.api import curation, imports, measurements, mixtures, records
from datasets.pages import explore
from datasets.pages import records as record_pages
from datasets.views import structure
from jobs.api import JobViewSet
from modeling.admin import used_by_view
from modeling.api import models, predictions, screenings
from modeling.pages import cards, libraries, predicting

admin.site.site_header = admin.site.site_title = "corrdb"
admin.site.enable_nav_sidebar = False
admin.site.index_title = "Curation"

router = routers.DefaultRouter()
router.include_format_suffixes = False
router.APIRootView.permission_classes = [permissions.AllowAny]
router.register("measurements", measurements.MeasurementViewSet)
router.register("substances", records.SubstanceViewSet)
router.register("alloys", records.AlloyViewSet)
router.register("techniques", records.TechniqueViewSet)
router.register("sources", records.SourceViewSet)
router.register("datasets", records.DatasetViewSet)
router.register("snapshots", records.SnapshotViewSet)
router.register("imports", imports.ImportViewSet)
router.register("mixtures", mixtures.MixtureViewSet)
router.register("flags", curation.FlagViewSet)
router.register("releases", curation.ReleaseViewSet)
router.register("models", models.ModelViewSet)
router.register("screenings", screenings.ScreeningViewSet)
router.register("tokens", TokenViewSet)
router.register("jobs", JobViewSet)


def _form(heading: str) -> dict[str, Any]:
    return {"template_name": "corrdb/form.html", "extra_context": {"heading": heading}}


api = [
    path("predictions/", predictions.PredictionView.as_view(), name="predictions"),
    path("predictions/dose-curve/", predictions.DoseCurveView.as_view()),
    path("measurements/<uuid:id>/used-by/", models.UsedByView.as_view()),
    path("suggestions/", predictions.SuggestionView.as_view()),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    *router.urls,
    re_path("", views.no_such_address),
]
urlpatterns = [
    path("", views.home, name="home"),
    path("search/", record_pages.search, name="search"),
    path("explore/", explore.explore, name="explore"),
    path("compare/", explore.compare, name="compare"),
    path("substances/<int:pk>/", record_pages.substance, name="substance"),
    path("sources/<int:pk>/", record_pages.source, name="source"),
    path("datasets/", record_pages.datasets, name="datasets"),
    path("datasets/<slug:slug>/", record_pages.dataset, name="dataset"),
    path("predict/", predicting.predict, name="predict"),
    path("screen/", libraries.screen, name="screen"),
    path("screenings/<uuid:pk>/", libraries.screening_page, name="screening"),
    path("screenings/<uuid:pk>/<int:place>/", libraries.candidate, name="candidate"),
    path("models/", cards.models, name="models"),
    path("models/<slug:name>/", cards.model, name="model"),
    path("models/<slug:name>/<int:number>/", cards.model, name="model"),
    path("account/", views.account, name="account"),
    path(
        "account/password/",
        auth.PasswordChangeView.as_view(success_url="/account/", **_form("Change password")),
        name="password",
    ),
    path("sign-in/", auth.LoginView.as_view(**_form("Sign in")), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(next_page="home"), name="sign-out"),
    path("admin/used-by/<uuid:id>/", admin.site.admin_view(used_by_view), name="used-by"),
    path("admin/", admin.site.urls),
    path("api/v1/", include(api)),
    path("structure.svg", structure, name="structure"),
    path("healthz", views.health),
    path("welcome/<int:user_id>/<token>/", views.welcome, name="welcome"),
]
