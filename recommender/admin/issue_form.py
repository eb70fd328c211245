from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommender.admin.items import ItemsInput, LabelledForm, find_key
from recommender.newsletter.issues import check_since

SPARE_PICKS = 3


class IssueForm(LabelledForm):
    picks = forms.Field(
        label=_("Editor’s picks"),
        required=False,
        help_text=_("They lead each letter in this order, unless its reader has read them or may not see them."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["picks"].widget = ItemsInput(self.instance.label, SPARE_PICKS)
        if "name" in self.fields:
            # Under its old name, a scheduled run would send it again.
            self.fields["name"].disabled = self.instance.started is not None

    def clean_picks(self) -> list[str]:
        if not (recommender := self.recommender):
            return []
        keys = [find_key(recommender, given.strip(), self.instance.picks) for given in self.cleaned_data["picks"]]
        return list(dict.fromkeys(keys))

    def clean_since(self) -> Any:
        if self.recommender:
            check_since(self.recommender, self.cleaned_data["since"])
        return self.cleaned_data["since"]
