"""The names under which exporting tools save each part of a document."""

import re
from collections.abc import Sequence
from typing import Any

from apps.tables.columns import Columns

_NOT_THE_PAGE = re.compile(
    "im(?:a|g)|thumb|avatar|photo|pic|profile|media|logo|icon|video|user|author|source|site|feed"
)


def _holds_links(name: str, values: Sequence[Any]) -> int:
    is_named = re.search("url|link|href", name.lower()) and not _NOT_THE_PAGE.search(name.lower())
    return int(bool(is_named) and all(str(value).startswith(("http://", "https://")) for value in values))


# Fields that start with "_" are evidence about a row, not parts of the document.
DOCUMENT_COLUMNS = Columns(
    fields={
        "published_at": "published_at created_utc created_at record.createdAt post.record.createdAt "
        "commit.record.createdAt legacy.created_at published_on published published_date publish_date date_published "
        "pub_date publication_date time_published date_gmt datetime_utc timestamp_utc datetime timestamp timestamp_ms "
        "posted_at posted_on posted date_posted post_date tweet_created_at tweet_created tweet_date created_time "
        "created_date created_on date_created creation_date created news_datetime seendate date_unixtime epoch "
        "unix_time utc ts time_parsed",
        "date": "date date_utc day",
        "clock": "time time_utc hour",
        "zone": "timezone tz",
        "title": "title title.rendered headline.main headline headlines post_title submission_title article_title "
        "news_title web_title subject",
        "text": "note_tweet.text note_post.text extended_tweet.full_text full_text legacy.full_text text selftext body "
        "raw_content content content.rendered tweet tweet_text tweet_content tweets record.text post.record.text "
        "commit.record.text message comment comment_body comment_text post_text post_body post article_text "
        "article_body article story_text rendered_content text_original text_display content_text content_html "
        "fields.bodyText news",
        "summary": "summary description excerpt abstract snippet",
        "id": "id_str id tweet_id status_id rest_id comment_id message_id object_id guid document_id ids cid",
        "kind": "kind platform source",
        "author": "author.did post.author.did did author author.username author.userName author.name username "
        "screen_name user.screen_name user.username account.acct user user.name handle author_name author_handle "
        "author_id user_id by from_id.user_id from_id from author_display_name",
        "url": "permalink url link tweet_url status_url post_url article_url news_url web_url webpage_url",
        "publisher": "publisher publisher.title outlet channel source.name source.title source_info.name source_title "
        "news_site site_name source.domain source_domain domain site source",
        "coin": "coin",
        "likes": "upvotes ups likes like_count likes_count public_metrics.like_count post.likeCount favorite_count "
        "legacy.favorite_count favorites favourites favourites_count nlikes num_likes likes.total favorite votes",
        "reposts": "reposts repost_count post.repostCount retweets retweet_count retweets_count nretweets "
        "public_metrics.retweet_count public_metrics.repost_count legacy.retweet_count num_crossposts crossposts "
        "reblogs_count shares retweet",
        "comments": "num_comments number_of_comments comms_num comment_count comments_count reply_count replies_count "
        "public_metrics.reply_count post.replyCount legacy.reply_count nreplies total_reply_count comments "
        "replies descendants",
        "comment_likes": "comment_likes comment_upvotes",
        "upvote_ratio": "upvote_ratio upvote_percentage",
        "_score": "score points",
        "_seen_at": "indexedAt post.indexedAt",
        "_uri": "uri post.uri",
        "_rkey": "commit.rkey",
        "_fullname": "fullname name",
        "_post_id": "post_id submission_id",
        "_parent": "link_id parent_id comment_id comment comment_body comment_text",
        "_edits": "edit_history_tweet_ids edit_history_post_ids",
        "_deleted": "_meta.was_deleted_later",
        "_markup": "content.rendered",
        "_reddit": "subreddit subreddit.name subreddit_id selftext created_utc upvote_ratio link_flair_text comms_num",
        "_twitter": "tweet tweet_id tweet_text tweet_url retweets retweet_count retweets_count nretweets is_retweet "
        "public_metrics.retweet_count public_metrics.like_count legacy.retweet_count edit_history_tweet_ids "
        "edit_history_post_ids id_str retweet",
        "_chat": "date_unixtime text_entities actor_id",
    },
    required=("published_at date clock", "text title summary"),
    times=("published_at", "date", "clock"),
    known_by={"url": _holds_links},
)
