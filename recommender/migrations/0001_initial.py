import uuid

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import recommender.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Build",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(db_index=True, max_length=150)),
                ("token", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("writing", "being stored"),
                            ("ready", "ready"),
                            ("rejected", "failed its checks"),
                            ("pruned", "pruned"),
                        ],
                        default="writing",
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                ("started", models.DateTimeField()),
                ("seconds", models.FloatField(default=0)),
                ("format_version", models.PositiveSmallIntegerField()),
                ("layout", models.JSONField(default=dict)),
                ("size", models.BigIntegerField(default=0)),
                ("checksum", models.BigIntegerField(default=0)),
                ("strategies", models.JSONField(default=dict)),
                ("n_items", models.BigIntegerField(default=0)),
                ("n_readers", models.BigIntegerField(default=0)),
                ("n_feedback", models.BigIntegerField(default=0)),
                ("erasures", models.BigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.PositiveSmallIntegerField(choices=[(1, "like"), (2, "rating"), (3, "read")])),
                ("value", models.FloatField(verbose_name="value")),
                ("timestamp", models.FloatField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", recommender.models.base.KeyField(max_length=255, unique=True)),
                ("holder", models.UUIDField(null=True)),
                ("expires", models.FloatField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(db_index=True, max_length=150, verbose_name="model")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("pin", "Pin: lead every list"),
                            ("boost", "Boost: move up the list"),
                            ("block", "Block: never list"),
                        ],
                        max_length=5,
                        verbose_name="action",
                    ),
                ),
                ("key", recommender.models.base.KeyField(blank=True, max_length=255, verbose_name="item")),
                (
                    "tag",
                    models.CharField(
                        blank=True,
                        help_text="A pinned tag leads with its best item for each reader.",
                        max_length=255,
                        verbose_name="tag",
                    ),
                ),
                (
                    "strength",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="A boost of 5 moves an item from 20th place to 4th.",
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(20),
                        ],
                        verbose_name="strength",
                    ),
                ),
                ("starts", models.DateTimeField(blank=True, null=True, verbose_name="starts")),
                ("ends", models.DateTimeField(blank=True, null=True, verbose_name="ends")),
                ("in_pages", models.BooleanField(default=True, verbose_name="in pages")),
                ("in_letters", models.BooleanField(default=True, verbose_name="in letters")),
            ],
            options={
                "verbose_name": "editor's rule",
                "verbose_name_plural": "editor's rules",
            },
        ),
        migrations.CreateModel(
            name="Catalogue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(max_length=150, unique=True)),
                ("erasures", models.BigIntegerField(default=0)),
                ("rule_changes", models.BigIntegerField(default=0)),
                ("rebuild_error", models.TextField(blank=True)),
                ("serving_error", models.TextField(blank=True)),
                ("serving_error_at", models.DateTimeField(null=True)),
                (
                    "active",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="recommender.build",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(db_index=True, max_length=150)),
                ("started", models.DateTimeField()),
                ("seconds", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("report_json", models.TextField(blank=True)),
                ("portrait", models.JSONField(default=dict)),
                (
                    "build",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="recommender.build",
                    ),
                ),
            ],
            options={
                "permissions": [
                    ("view_dashboard", "Can view the dashboard and the inspector"),
                    ("run_jobs", "Can rebuild, evaluate and roll back"),
                    ("view_reader_history", "Can view and export a reader's history"),
                    ("erase_reader", "Can erase a reader's history"),
                ],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Dashboard",
            fields=[],
            options={
                "verbose_name": "dashboard",
                "verbose_name_plural": "dashboard",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("recommender.evaluation",),
        ),
        migrations.CreateModel(
            name="Inspector",
            fields=[],
            options={
                "verbose_name": "inspector",
                "verbose_name_plural": "inspector",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("recommender.evaluation",),
        ),
        migrations.CreateModel(
            name="Like",
            fields=[],
            options={
                "verbose_name": "like",
                "verbose_name_plural": "likes",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("recommender.feedback",),
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[],
            options={
                "verbose_name": "rating",
                "verbose_name_plural": "ratings",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("recommender.feedback",),
        ),
        migrations.CreateModel(
            name="Read",
            fields=[],
            options={
                "verbose_name": "read",
                "verbose_name_plural": "reads",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("recommender.feedback",),
        ),
        migrations.CreateModel(
            name="Issue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(max_length=150, verbose_name="model")),
                (
                    "name",
                    recommender.models.base.KeyField(
                        help_text="Readers do not see it.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\u2028\\u2029\\ud800-\\udfff]",
                                "Write one line of plain text.",
                                inverse_match=True,
                            )
                        ],
                        verbose_name="name",
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        blank=True,
                        help_text="If empty, each reader’s subject is the title of their first item.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\u2028\\u2029\\ud800-\\udfff]",
                                "Write one line of plain text.",
                                inverse_match=True,
                            )
                        ],
                        verbose_name="subject",
                    ),
                ),
                ("introduction", models.TextField(blank=True, verbose_name="introduction")),
                ("picks", models.JSONField(blank=True, default=list, verbose_name="editor’s picks")),
                (
                    "since",
                    models.DateTimeField(
                        blank=True,
                        help_text="If empty, since the previous issue went out.",
                        null=True,
                        verbose_name="published since",
                    ),
                ),
                (
                    "n",
                    models.PositiveSmallIntegerField(
                        default=5,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="items in a letter",
                    ),
                ),
                ("started", models.DateTimeField(editable=False, null=True, verbose_name="started")),
                ("failures_in_a_row", models.PositiveIntegerField(default=0, editable=False)),
                ("problem", models.TextField(blank=True, editable=False)),
            ],
            options={
                "verbose_name": "newsletter issue",
                "verbose_name_plural": "newsletter issues",
                "permissions": [
                    ("send_issue", "Can send newsletter issue"),
                    ("preview_issue", "Can see any reader's letter"),
                ],
                "constraints": [models.UniqueConstraint(fields=("label", "name"), name="recommender_issue_name")],
            },
        ),
        migrations.CreateModel(
            name="ItemKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(max_length=150)),
                ("key", recommender.models.base.KeyField(max_length=255)),
            ],
            options={
                "default_permissions": (),
                "base_manager_name": "objects",
                "constraints": [models.UniqueConstraint(fields=("label", "key"), name="recommender_item_key")],
            },
        ),
        migrations.AddField(
            model_name="feedback",
            name="item_key",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                to="recommender.itemkey",
            ),
        ),
        migrations.CreateModel(
            name="ReaderKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", recommender.models.base.KeyField(max_length=255)),
                ("is_visitor", models.BooleanField(default=False)),
            ],
            options={
                "default_permissions": (),
                "base_manager_name": "objects",
                "constraints": [models.UniqueConstraint(fields=("key", "is_visitor"), name="recommender_reader_key")],
            },
        ),
        migrations.AddField(
            model_name="feedback",
            name="reader_key",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                to="recommender.readerkey",
            ),
        ),
        migrations.CreateModel(
            name="Shard",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(max_length=150)),
                ("job", models.UUIDField()),
                ("position", models.PositiveIntegerField()),
                ("kind", models.CharField(max_length=20)),
                ("done", models.BooleanField(default=False)),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("job", "position"), name="recommender_shard_once")],
            },
        ),
        migrations.CreateModel(
            name="ShardChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(max_length=150)),
                ("job", models.UUIDField()),
                ("parcel", models.CharField(max_length=20)),
                ("position", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("job", "parcel", "position"), name="recommender_shard_chunk")
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(max_length=150)),
                ("day", models.DateField()),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("readers", "Pages: known readers"),
                            ("visitors", "Pages: visitors with no session"),
                            ("subscribers", "Letters"),
                        ],
                        max_length=11,
                    ),
                ),
                ("split", models.CharField(blank=True, max_length=8)),
                ("placement", recommender.models.base.KeyField(max_length=100)),
                ("strategy", recommender.models.base.KeyField(max_length=100)),
                ("bucket", models.PositiveSmallIntegerField()),
                ("shown", models.BigIntegerField(default=0)),
                ("clicks", models.BigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("label", "day", "audience", "split", "placement", "strategy", "bucket"),
                        name="recommender_daily_total",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Unsubscription",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("label", models.CharField(max_length=150)),
                ("user_key", recommender.models.base.KeyField(max_length=255)),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("user_key", "label"), name="recommender_left_once")],
            },
        ),
        migrations.CreateModel(
            name="BuildChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "build",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="recommender.build"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("build", "position"), name="recommender_chunk")],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("user_key", recommender.models.base.KeyField(max_length=255)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("sent", "sent"),
                            ("exported", "written to a file"),
                            ("unknown", "fate unknown, never resent"),
                            ("refused", "refused by the mail server"),
                            ("empty", "skipped: empty letter"),
                            ("inactive", "skipped: inactive"),
                            ("unsubscribed", "skipped: unsubscribed"),
                            ("no_address", "skipped: no valid address"),
                        ],
                        max_length=12,
                    ),
                ),
                ("items", models.JSONField(default=list)),
                ("problem", models.CharField(blank=True, max_length=200)),
                ("issue", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="recommender.issue")),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("user_key", "issue"), name="recommender_one_letter")],
            },
        ),
        migrations.CreateModel(
            name="AnonymousReads",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hour", models.IntegerField(db_index=True)),
                ("count", models.PositiveIntegerField(default=0)),
                (
                    "item_key",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="recommender.itemkey",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("item_key", "hour"), name="recommender_hourly")],
            },
        ),
        migrations.AddIndex(
            model_name="feedback",
            index=models.Index(fields=["item_key", "kind"], name="recommender_by_item"),
        ),
        migrations.AddIndex(
            model_name="feedback",
            index=models.Index(fields=["reader_key", "timestamp"], name="recommender_by_reader"),
        ),
        migrations.AddConstraint(
            model_name="feedback",
            constraint=models.UniqueConstraint(fields=("reader_key", "item_key", "kind"), name="recommender_once"),
        ),
    ]
