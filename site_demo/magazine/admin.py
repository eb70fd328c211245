from django.contrib import admin

from site_demo.magazine.models import Article, Section, Tag

admin.site.register(
    Article,
    list_display=["title", "section", "published", "is_draft"],
    list_filter=["section", "is_draft"],
    search_fields=["title"],
    autocomplete_fields=["tags"],
)
admin.site.register([Section, Tag], search_fields=["name"], ordering=["name"])
