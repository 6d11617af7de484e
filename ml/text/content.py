"""Which tokens can be about something."""

import re

from ml.text.tokens import URL, USER

_STOP_WORDS = """
a about above after again against ago all almost already also although always am among amid an and another any anyone
anything are aren't around as at away be because been before being below between both but by can can't cannot cant
could couldn't did didn't do does doesn't doing don't done dont during each either else enough etc even ever every
everyone few for from further get gets getting go goes going got had hadn't has hasn't have haven't having he her here
hers herself him himself his how however i i'd i'll i'm i've if im in into is isn't it it'll its itself just least
less let like made make makes many may maybe me might more most much must my myself neither no nor not now of off
often on once only onto or other others our ours ourselves out over own per quite rather really rt said same say says
shall she should shouldn't since so some someone something still such than that the their theirs them themselves then
there these they they'd they'll they're they've thing things this those though through thus to too under until up upon
us very via vs was wasn't we we'd we'll we're we've well were weren't what when where whether which while who whom
whose why will with within without won't would wouldn't yes yet you you'd you'll you're you've your yours yourself
"""
# Spanish, Portuguese, Turkish, Russian, Chinese, Japanese and Korean, less those that mean something in English.
_FOREIGN_STOP_WORDS = """
al ante aquí así aún cada como cómo con cual cuando cuál de del desde donde el él ella ellos en entre es esa ese eso
esta estas este esto estos está están fue hacia han hasta hay la las le les lo los mi muy más nos otra otro para pero
por porque que qué se según ser será si sobre su sus sí también te tiene todo todos tras tu un una unos ya yo
ao aos após até com da das diz dos ela ele eles em essa esse estão eu foi isso já mais mas meu muito na nas não ou pela
pelo pode pra quando quem sem seu sua são também tem um uma vai você é à
ama ancak bile bir biz bu da daha dan de den değil diye en gibi göre hangi için ile in ise kadar ki mi mı mu mü nasıl ne
neden nin nın nun olan olarak oldu sonra un ve veya ya ye çok önce ın şu
без более будет бы был была были было вот все всё вы где да для до его ее если есть еще ещё же за из или им их как
когда который которые кто ли млн млрд может мы на над не нет но об он она они от по под после при про со так также там
то только уже чем что чтобы это этом этот а в и к о с у я
的 了 在 和 与 是 将 已 为 于 对 及 或 等 个 这 那 我 你 他 它 也 都 就 而 被 把 从 向 至 其 该 之 有 中
年 月 日 万 亿 枚 吗 呢 吧 啊 称 约 并 以 一 一个 我们 已经 可能 没有 这个 什么 表示
美元 万美元 亿美元 万枚 目前 以及 可以 円 億 ドル 万ドル 億ドル 発表
그리고 하지만 위해 대한 대해 통해 에서 으로 부터 까지 보다 에게 하는 한다 했다 된다 있다 없다 이다 달러 오늘
"""
STOP_WORDS = frozenset((*_STOP_WORDS.split(), *_FOREIGN_STOP_WORDS.split(), URL, USER))
# Short words in hiragana, and lone syllables of Japanese and Korean, are particles and endings.
_PARTICLE = re.compile(r"[ぁ-ゖ]{1,3}|[ァ-ー가-힣]")
LONGEST_WORD = 24
"""Longer tokens are addresses and hashes."""


def is_content(token: str) -> bool:
    if token in STOP_WORDS or _PARTICLE.fullmatch(token):
        return False
    if len(token) == 1:
        return not token.isascii()
    numeric = token[0].isdigit() and sum(map(str.isalpha, token)) < 3
    return token[0].isalnum() and not numeric and len(token) <= LONGEST_WORD
