"""The one schedule. Celery beat and the embedded job loop both read it."""

from datetime import timedelta

from django.conf import settings

from apps.core.jobs import Job

SECOND, MINUTE, HOUR, DAY = timedelta(seconds=1), timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)

SCHEDULE = {
    job.name: job
    for job in [
        Job("score", "apps.sentiment.writing.publishing.score_and_publish", every=SECOND / 5, exclusive=False),
        Job("publish", "apps.sentiment.writing.publishing.keep_publishing", every=SECOND, exclusive=False),
        Job("rewrite", "apps.sentiment.writing.workers.rewrite_when_due", every=SECOND, exclusive=False),
        Job("stories", "apps.stories.grouping.group_waiting", every=SECOND / 2, exclusive=False),
        Job("uploads", "apps.uploads.job.import_waiting", every=2 * SECOND),
        Job("discard_imports", "apps.documents.imports.discard_abandoned", every=HOUR),
        Job("withdraw", "apps.documents.imports.withdraw_pending", every=2 * SECOND),
        Job("poll", "apps.collectors.polling.poll_due", every=2 * SECOND, queue="collect", exclusive=False),
        Job("propose_coins", "apps.documents.cashtags.propose_coins", every=6 * HOUR),
        Job("expire_text", "apps.documents.retention.expire_recent", every=10 * MINUTE),
        Job("expire_old_text", "apps.documents.retention.expire_all", every=DAY),
        Job("scrub", "apps.operations.scrubbing.scrub", every=10 * MINUTE, queue="train"),
        Job("concepts", "apps.concepts.updating.keep_up", every=SECOND, exclusive=False),
        Job("build_concepts", "apps.concepts.updating.build", every=3 * SECOND, exclusive=False),
        Job("prune_concepts", "apps.concepts.pruning.prune", every=HOUR),
        Job("embeddings", "apps.concepts.refresh.refresh_daily", every=MINUTE / 2, queue="train"),
        Job("forget_terms", "apps.concepts.forgetting.forget", every=HOUR, queue="train"),
        Job("prune", "apps.sentiment.writing.pruning.prune", every=DAY),
        Job("teach", "apps.teaching.job.teach", every=HOUR, queue="train"),
        Job("forecast", "apps.forecasts.jobs.forecast", every=10 * SECOND),
        Job("prune_forecasts", "apps.forecasts.outcomes.prune", every=DAY),
        Job("alerts", "apps.alerts.checking.check_rules", every=SECOND),
        Job("webhooks", "apps.alerts.sending.send_due", every=SECOND, queue="collect", exclusive=False),
        Job("dead_keys", "apps.alerts.deliveries.give_up_for_dead_keys", every=10 * SECOND),
        Job("prune_deliveries", "apps.alerts.deliveries.prune", every=HOUR),
        Job("train_first", "apps.forecasts.jobs.train_first", every=5 * MINUTE, queue="train"),
        Job("train", "apps.forecasts.jobs.retrain", every=DAY, queue="train"),
        Job("train_on_request", "apps.forecasts.jobs.train_on_request", every=10 * SECOND, queue="train"),
        Job("backtests", "apps.forecasts.jobs.run_queued_backtests", every=10 * SECOND, queue="train"),
    ]
}
if settings.DEMO:
    SCHEDULE["simulate"] = Job("simulate", "apps.demo.simulation.simulate", every=30 * SECOND)
    # The simulation fits its own light model. `cryptosent train` still works there.
    del SCHEDULE["train"]
