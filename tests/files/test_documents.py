import json
from datetime import UTC, datetime

import pytest

from apps.documents.files.reading import read_documents, record_from_json
from apps.documents.identity import document_key
from apps.documents.records import Record
from apps.tables.rows import BadRow, FileError, PassedOver, RowError

AT = datetime(2023, 6, 14, 9, 5, tzinfo=UTC)
ISO, EPOCH = "2023-06-14T09:05:00Z", int(AT.timestamp())
TWEET = ((EPOCH * 1000 - 1_288_834_974_657) << 22) + 4097
TEXT = "Stacking sats &amp; waiting"
POST = "at://did:plc:abc/app.bsky.feed.post/3kxyz"

TWEET_LAYOUTS = {
    "twint": "id,created_at,date,time,timezone,username,tweet,replies_count,retweets_count,likes_count,retweet\n"
    f"{TWEET},2023-06-14 14:35:00 India Standard Time,2023-06-14,14:35:00,+0530,kim,{TEXT},1,2,3,False\n",
    "getoldtweets": f'username;date;retweets;favorites;replies;text;id\nkim;2023-06-14 09:05;2;3;1;"{TEXT}";{TWEET}\n',
    "through a spreadsheet": "Tweet Id,Datetime,Text,Username,Like Count,Retweet Count,Reply Count,URL\n"
    f"1.66891E+18,6/14/2023 9:05,{TEXT},@kim,3.0,2,1,https://twitter.com/kim/status/{TWEET}\n",
    "twarc csv": "id,created_at,text,author.username,public_metrics.like_count,public_metrics.retweet_count,"
    f"public_metrics.reply_count\n{TWEET}.0,{ISO},{TEXT},kim,3,2,1\n",
    "snscrape": [
        {"id": TWEET, "date": ISO, "rawContent": TEXT, "user": {"username": "kim"}}
        | {"likeCount": 3, "retweetCount": 2, "replyCount": 1}
    ],
    "v1 search": json.dumps(
        {
            "statuses": [
                {"id": float(TWEET), "id_str": str(TWEET), "created_at": "Wed Jun 14 09:05:00 +0000 2023"}
                | {"text": "Stacking…", "extended_tweet": {"full_text": TEXT}, "user": {"screen_name": "kim"}}
                | {"favorite_count": 3, "retweet_count": 2, "reply_count": 1}
            ]
        },
        indent=2,
    ),
    "v2 page of an edited post": [
        {
            "data": [
                {"id": str(TWEET + 9), "edit_history_tweet_ids": [str(TWEET), str(TWEET + 9)], "text": TEXT}
                | {"created_at": ISO, "author_id": "kim"}
                | {"public_metrics": {"like_count": 3, "retweet_count": 2, "reply_count": 1}}
            ]
        }
    ],
    "our own": [
        {"id": f"tw-{TWEET}", "kind": "twitter", "published_at": ISO, "text": TEXT, "author": "kim"}
        | {"likes": 3, "reposts": 2, "comments": 1, "tagged_coins": ["DOGE"]}
    ],
}
DUMPED = {"id": "14a9xk2", "created_utc": str(EPOCH), "title": "Halving soon", "selftext": "[removed]"}
DUMPED |= {"author": "[deleted]", "score": -2, "likes": None, "num_comments": 5, "subreddit": "Bitcoin"}
REDDIT_LAYOUTS = {
    "dump": [DUMPED],
    "listing": json.dumps({"kind": "Listing", "data": {"children": [{"kind": "t3", "data": DUMPED}]}}),
    "praw": "Title,Score,Id,Created_utc,Full Name,Number of Comments\n"
    f"Halving soon,-2,14a9xk2,{EPOCH}.0,t3_14a9xk2,5\n",
    "pushshift": "id,timestamp,author,score,comments,title,text\n"
    f"14a9xk2,{EPOCH},[deleted],-2,5,Halving soon,[removed]",
}


def one(path, **options):
    [record] = read_documents(path, **options)
    assert not isinstance(record, BadRow), record
    return record


@pytest.mark.parametrize("layout", TWEET_LAYOUTS)
def test_one_tweet_from_any_tool_is_one_document(write, layout):
    record = one(write(TWEET_LAYOUTS[layout]))
    assert (record.global_id, record.kind, record.published_at) == (f"x:{TWEET}", "twitter", AT)
    assert (record.text, record.author, record.coin) == ("Stacking sats & waiting", "kim", "")
    assert (record.likes, record.reposts, record.comments) == (3, 2, 1)


@pytest.mark.parametrize("layout", REDDIT_LAYOUTS)
def test_one_reddit_post_from_any_tool_is_one_document(write, layout):
    record = one(write(REDDIT_LAYOUTS[layout]))
    assert (record.global_id, record.id, record.kind) == ("reddit:t3_14a9xk2", "14a9xk2", "reddit")
    assert (record.title, record.text, record.author, record.published_at) == ("Halving soon", "", "", AT)
    assert (record.likes, record.comments) == (-2, 5)


@pytest.mark.parametrize(
    ("row", "kind", "global_id"),
    [
        ({"id": "jo3k1zq", "body": "x", "link_id": "t3_14a9xk2", "subreddit": "btc"}, "reddit", "reddit:t1_jo3k1zq"),
        ({"id": "jo3k1zq", "title": "Comment", "body": "x", "comms_num": 0}, "reddit", "reddit:t1_jo3k1zq"),
        ({"post_id": "14a9xk2", "body": "a comment on it", "subreddit": "btc"}, "reddit", ""),
        ({"id": "14a9xk2", "title": "The post", "comment": "on it", "subreddit": "btc"}, "reddit", ""),
        ({"id": "t3_14a9xk2", "title": "The post", "comment_body": "on it"}, "reddit", ""),
        ({"comment_id": "jo3k1zq", "title": "Post", "body": "x", "subreddit": "btc"}, "reddit", "reddit:t1_jo3k1zq"),
        ({"id": 3, "tweet": "x"}, "twitter", ""),
        ({"id": 123456, "title": "x", "subreddit": "btc"}, "reddit", ""),
        ({"id": "post01", "title": "x", "score": 1, "comments": 1}, "", ""),
        ({"id": "a1b2c3", "title": "x"}, "", ""),
        ({"id": 1000000000000000001, "text": "x", "kind": "twitter"}, "twitter", ""),
        ({"id": TWEET, "text": "x"}, "twitter", f"x:{TWEET}"),
        ({"id": TWEET, "text": "x", "kind": "news"}, "news", ""),
        ({"title": "A tweet says", "url": f"https://x.com/kim/status/{TWEET}"}, "", ""),
        ({"post": {"uri": POST, "record": {"text": "x"}}}, "bluesky", POST),
        ({"did": "did:plc:abc", "commit": {"rkey": "3kxyz", "record": {"text": "x"}}}, "bluesky", POST),
    ],
)
def test_only_real_ids_are_global(write, row, kind, global_id):
    record = one(write([row | {"created_at": ISO}]))
    assert (record.kind, record.global_id) == (kind, global_id)


def test_mastodon_and_wordpress_html_becomes_text(write):
    uri = "https://social.example/users/kim/statuses/1105"
    toot = one(write([{"uri": uri, "created_at": ISO, "content": "<p>Buy #<span>btc</span> &lt;3</p><p>now</p>"}]))
    assert (toot.text, toot.kind, toot.global_id) == ("Buy #btc <3\nnow", "mastodon", uri)
    row = {"date": "2023-06-14T05:05:00", "date_gmt": ISO[:-1], "title": {"rendered": "It&#8217;s up"}}
    article = one(write([row | {"content": {"rendered": "<p>A <b>lot</b></p>"}}]))
    assert (article.title, article.text, article.published_at) == ("It’s up", "A lot", AT)


def test_ids_past_64_bits_stay_exact_and_half_an_emoji_is_dropped(write):
    record = one(write(f'{{"id": {10**25 + 1}, "date": "{ISO}", "text": "up\\u0000 \\ud83d"}}\n'))
    assert (record.id, record.text) == (str(10**25 + 1), "up")
    assert one(write(f'{{"id": {10**25 + 1}, "date": "{ISO}", "text": "up"}}\n')).id == str(10**25 + 1)


def test_bad_rows_name_their_line_and_field(write):
    lines = ["date,text,likes", f"{ISO},good,1.2K", "never,a,1", f"{ISO},[removed],1", f"{ISO},a,many", "2099-01-01,a,"]
    good, *bad = read_documents(write("\n".join(lines)))
    assert good.likes == 1200
    assert bad == [
        BadRow(3, "published_at: 'never' is not a date"),
        BadRow(4, "text: was removed at the source"),
        BadRow(5, "likes: 'many' is not a number (--map likes= leaves that column out)"),
        BadRow(6, "published_at: 2099-01-01 00:00 is in the future"),
    ]


def test_text_deleted_later_at_the_source_is_not_imported(write):
    [row] = read_documents(write([DUMPED | {"selftext": "regret", "_meta": {"was_deleted_later": True}}]))
    assert row == BadRow(1, "text: was removed at the source")


def test_a_late_row_settles_the_order_of_earlier_dates(write):
    text = "date,text\n" + "01/02/2024,a\n" * 3000
    assert next(read_documents(write(text + "13/02/2024,b\n"))).published_at.month == 2
    with pytest.raises(FileError, match=r"Line 2: .*--date-order"):
        list(read_documents(write(text)))


def test_options(write):
    path = write("When,Words,comments,score\n06/07/2023 11:05,up,see above,0.53\n")
    mapping = {"published_at": "when", "text": "Words", "comments": ""}
    record = one(path, mapping=mapping, timezone="Europe/Berlin", date_order="mdy", kind="forum")
    assert (record.published_at, record.text, record.kind, record.likes) == (AT.replace(day=7), "up", "forum", None)


def test_posted_text_stays_as_sent():
    record = record_from_json({"id": 7, "published_at": ISO, "text": TEXT, "coin": "btc", "upvote_ratio": 0.9})
    assert (record.id, record.global_id, record.text, record.coin, record.upvote_ratio) == ("7", "", TEXT, "BTC", 0.9)


@pytest.mark.parametrize(
    "change",
    [{"published_at": "01/02/2024"}, {"published_at": None}, {"text": ["a"]}, {"kind": "blog"}, {"likes": True}],
)
def test_a_posted_error_names_its_field(change):
    with pytest.raises(RowError) as raised:
        record_from_json({"published_at": ISO, "text": "a"} | change)
    assert [raised.value.field] == list(change)


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        (r"b'It isn\xe2\x80\x99t\nover &amp; out'", "It isn’t\nover & out"),
        (r"""b"Don't \\ \xf0\x9f\x9a" """, "Don't \\"),
        ("<ul><li>Up</li><li>Then do… [+1204 chars]", "Up\nThen do…"),
        ('Read <a href="https://a.example">this</a><br>1 &lt;b&gt; 2', "Read this\n1 <b> 2"),
        ("It went on... [3120 chars]", "It went on..."),
        ("It went on [&#8230;]", "It went on"),
        ("ONLY AVAILABLE IN PAID PLANS", "In short"),
        *((text, text) for text in ["if a <b and c> d", "I <3 it </rant>", "b'cause it's up", "see [1]"]),
    ],
)
def test_text_is_kept_as_its_reader_saw_it(write, written, seen):
    assert one(write([{"date": ISO, "title": "T", "text": written, "description": "In short"}])).text == seen


def test_a_cleaned_row_is_the_document_that_release_0_1_stored(write):
    record = one(write([{"date": ISO, "title": "<b>Up</b>", "text": "More [+9 chars]"}]))
    stored = Record(AT, "<b>Up</b>", "More [+9 chars]")
    assert (record.title, record.text) == ("Up", "More")
    assert document_key(record, source_id=None) == document_key(stored, source_id=None)


def test_a_whole_telegram_account(write):
    message = {"date": "2023-06-14T12:05:00", "date_unixtime": str(EPOCH), "from": "Kim", "text": ""}
    messages = [message, message | {"text": ["Buy ", {"type": "cashtag", "text": "$SOL"}]}]
    export = {"contacts": {"list": [{"first_name": "A", "date": ISO}]}, "chats": {"list": [{"messages": messages}] * 2}}
    rows = list(read_documents(write(json.dumps(export, indent=1))))
    assert [type(row) for row in rows] == [PassedOver, Record] * 2
    assert (rows[1].text, rows[1].author, rows[1].published_at) == ("Buy $SOL", "Kim", AT)


@pytest.mark.parametrize(
    "content",
    [
        f"Seen,user_created,text,Story Link,Image Link\n{ISO},2011-01-01,Up,https://a.example/1,https://a.example/i\n",
        ',text,page_url\n"06/14/2023, 09:05 AM, +0000 UTC",Up,https://a.example/1\n',
        [{"time": "2 days ago", "parsed_at": EPOCH, "views": EPOCH - 9, "text": "Up", "href": "https://a.example/1"}],
        json.dumps(
            {"items": [{"snippet": {"top": {"publishedAt": ISO, "textOriginal": "Up", "url": "https://a.example/1"}}}]}
        ),
        json.dumps(
            {"title": "A video", "date": ISO, "comments": [{"date": ISO, "text": "Up", "url": "https://a.example/1"}]}
        ),
    ],
)
def test_times_links_and_rows_are_found_under_new_names(write, content):
    record = one(write(content))
    assert (record.published_at, record.title, record.text, record.url) == (AT, "", "Up", "https://a.example/1")


@pytest.mark.parametrize(
    ("row", "seen"),
    [
        ({"title": "Up\xa0again", "text": "5\u202f% &nbsp;more\xa0"}, ("Up again", "5 %  more")),
        ({"title": "Up", "description": "NULL"}, ("Up", "")),
        ({"title": "nan", "text": "Up"}, ("", "Up")),
        ({"text": "None"}, ("", "None")),
        ({"text": "b'Cut \\xe2\\x80\\xa6 sho"}, ("", "Cut … sho")),
        ({"text": "Up <U+0001F680> <U+D83D>"}, ("", "Up 🚀 <U+D83D>")),
        ({"text": "<![CDATA[<section>Up</section>]]>"}, ("", "Up")),
        ({"text": "<table><tr><td>Bitcoin</td><td>falls</td></tr></table>"}, ("", "Bitcoin\nfalls")),
        ({"text": "One\r\ntwo… [+22 chars]"}, ("", "One\ntwo…")),
        ({"headline": {"main": "Up"}, "content": [{"type": "text/html", "value": "<p>Far</p>"}]}, ("Up", "Far")),
    ],
)
def test_what_tools_leave_in_a_text_is_not_kept(write, row, seen):
    [record] = read_documents(write([{"date": "9:05 AM UTC Wed, 14 June 2023", **row}]))
    assert (record.published_at, record.title, record.text) == (AT, *seen)


def test_a_row_keeps_its_identity_when_an_empty_cell_is_dropped(write):
    [record] = read_documents(write([{"date": ISO, "title": "Up\xa0now", "text": "nan"}]))
    assert document_key(record, source_id=None) == document_key(Record(AT, "Up\xa0now", "nan"), source_id=None)


def test_a_chats_new_title_is_no_message(write):
    [row] = read_documents(write([{"date": ISO, "actor_id": "user1", "title": "Moon club", "text": ""}]))
    assert isinstance(row, PassedOver)
