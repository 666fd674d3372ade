"""A Django site of one page, for gunicorn: a table, from a template."""

import importlib
from typing import Any


def django(name: str) -> Any:
    return importlib.import_module(f"django.{name}")


django("conf").settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="none")
application = django("core.wsgi").get_wsgi_application()
templates = django("template")
PAGE = templates.Engine().from_string(
    "{% for row in rows %}<tr><td>{{ row.name|title }}</td><td>{{ row.price|floatformat:2 }}</td>"
    "{% if row.price > 50 %}<td>{{ forloop.counter }}</td>{% endif %}</tr>{% endfor %}"
)


def index(request: Any) -> Any:
    rows = [{"name": f"item <{number}>", "price": number * 1.25} for number in range(200)]
    return django("http").HttpResponse(PAGE.render(templates.Context({"rows": rows})))


urlpatterns = [django("urls").path("", index)]
