from django.http import HttpRequest, JsonResponse
from django.urls import path

from longline_core import VERSION


def healthz(_request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok", "version": VERSION})


urlpatterns = [path("healthz", healthz)]
