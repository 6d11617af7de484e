"""Model-written pieces of sentences, from which `generated` builds examples. Choices are separated by `|`."""


def _choices(listing: str) -> list[str]:
    return [choice.strip() for choice in " ".join(listing.split()).split("|")]


COINS = _choices("""
    Bitcoin | BTC | $BTC | Ethereum | ETH | $ETH | Ether | Solana | SOL | XRP | Cardano | $ADA | Dogecoin | DOGE |
    Litecoin | LTC | Chainlink | $LINK | Polkadot | Avalanche | AVAX | Monero | BNB | Shiba Inu | $SHIB | Tron |
    Uniswap | Arbitrum | Aptos | Toncoin | Stellar | Filecoin | Algorand | Hedera | Bitcoin Cash | $PEPE | Aave
""")
THINGS = _choices("""
    the codebase | their code | the software | the contract |
    this project | this coin | this token | the token | the market | crypto | this chain | the chart | the team |
    the protocol | this exchange | that wallet | the roadmap | the upgrade | the network | my portfolio | the price |
    the tech | this platform | the ecosystem | the community | the launch | it | this | that bridge | the dev team
""")

# Keyed by side: 1 is bullish and -1 bearish.
QUALITIES = {
    1: _choices("""
        good | great | strong | solid | bullish | amazing | excellent | promising | safe | legit | healthy |
        undervalued | awesome | impressive | reliable | brilliant | a winner | a gem | a good investment |
        a good buy | worth buying | worth holding | the future | going up | going higher | mooning | pumping |
        recovering | breaking out | fantastic | heading to the moon | going to the moon | going to moon | doing well |
        looking good | looking great | trustworthy | looking strong | on fire | unstoppable | here to stay |
        going to make it | coming back | taking off | secure | so back | ripping | printing | cooking
    """),
    -1: _choices("""
        bad | terrible | weak | bearish | awful | horrible | dead | worthless | overvalued | garbage | trash |
        doomed | finished | broken | dying | a scam | a ponzi | a joke | a disaster | a fraud | a rug pull |
        a bubble | a failure | a shitcoin | a mess | a bad investment | going down | going lower | going to zero |
        crashing | dumping | tanking | collapsing | failing | in trouble | looking bad | looking ugly | looking weak |
        useless | over | insolvent | toast | cooked | so over | nuking | done for
    """),
}
ATTITUDES = {
    1: _choices("trust | like | love | recommend | believe in | support | want | have faith in | need | back"),
    -1: _choices("hate | regret buying | doubt | worry about | distrust | fear for | give up on"),
}
MOODS = {
    1: _choices("bullish | optimistic | confident | happy | excited | hopeful | impressed | convinced"),
    -1: _choices("bearish | worried | scared | nervous | pessimistic | disappointed | concerned | panicking | selling"),
}
COMPARATIVES = {
    1: _choices("better | stronger | healthier | safer | more bullish"),
    -1: _choices("worse | weaker | uglier | riskier | more bearish"),
}
NOUNS = {
    1: _choices("gem | win | rally | beauty | comeback | winner | bargain | pump | success | masterpiece | breakout"),
    -1: _choices("scam | fraud | joke | mess | disaster | dump | ripoff | failure | nightmare | bloodbath | shitshow"),
}
SPELLS = {
    1: _choices("great | strong | superb | stellar | huge | record | fantastic | blockbuster | solid | banner | green"),
    -1: _choices("dismal | rough | brutal | weak | grim | terrible | painful | disastrous | poor | miserable | red"),
}
ASIDES = {
    1: _choices("""
        nice bounce | good news | great start | decent volume | lovely chart | strong week | big gains early on |
        cool idea | fun community | we pumped yesterday | fees are low | I made money at first | green day |
        nice website | slick branding | cute mascot | pretty app | nice artwork | good name
    """),
    -1: _choices("""
        bad week | ugly dip | painful year | tough day | brutal correction | slow start | I took some losses |
        rough patch | fees are high | we dumped yesterday | red everywhere | lots of fud | scary headlines | it hurt
    """),
}
MOVES = {
    1: _choices("""
        soars | surges | rallies | jumps | climbs | rebounds | gains | rises | spikes | breaks out | pumps |
        recovers | skyrockets | shines | hits a record high | leads gains | sees inflows | thrives | takes off |
        rips higher | moons | edges higher | reclaims support | explodes | advances | strengthens | attracts buyers |
        gains momentum
    """),
    0: _choices("""
        trades sideways | is flat | is little changed | stays in its range | is unchanged | moves sideways |
        consolidates
    """),
    -1: _choices("""
        slumps | plunges | tumbles | drops | falls | slides | sinks | crashes | dumps | tanks | bleeds | struggles |
        lags | retreats | plummets | hits a new low | leads losses | sees outflows | falters | stumbles | slips |
        dips | weakens | loses support | collapses | stalls | declines | sells off | nosedives | loses ground |
        craters
    """),
}
BEATS = _choices("""
    outperforms | overtakes | beats | flips | outpaces | surpasses | is better than | leaves behind | outshines |
    crushes | is faster than | is stronger than | gains against | dethrones | takes market share from | > |
    is a better bet than
""")
LOSES_TO = _choices("underperforms | lags behind | trails | is worse than | loses ground to | falls against | loses to")
SWAPS = _choices("""
    sold my {loser} for {winner} | swapped {loser} for {winner} | dump {loser} and buy {winner} |
    {winner} over {loser} any day | moving from {loser} to {winner} | whales ditch {loser} for {winner} |
    buy {winner}, sell {loser} | long {winner}, short {loser} | investors rotate out of {loser} into {winner} |
    I love {winner} and hate {loser} | bullish on {winner}, bearish on {loser}
""")

# Events about a subject {0}. Those that undo another event are the ones that word counts get wrong.
EVENTS = {
    1: _choices("""
        {who} drops its case against {0} | {who} ends probe into {0} |
        {who} closes investigation of {0} with no charges | Judge dismisses lawsuit against {0} |
        Charges against {0} dropped | {who} lifts ban on {0} | {who} withdraws {0} appeal |
        {who} abandons suit against {0} | {0} wins in court against {who} | {who} approves {0} ETF |
        {0} resumes withdrawals | {0} recovers stolen funds | Hacker returns all funds to {0} |
        {0} erases its losses | {0} ends losing streak | {0} short sellers liquidated | {0} bears get wiped out |
        {0} selling pressure fades | {0} fund outflows end | {0} fees fall to record low | {0} regains its peg |
        {0} cleared of fraud claims | {0} avoids ban | {0} is up {n}% | {0} +{n}% | {0} defies market crash |
        Exchange relists {0} | {who} drops {0} lawsuit | {0} fears ease | Court overturns ruling against {0} |
        {who} lifts sanctions on {0} | {who} repeals rule that hurt {0} | {0} FUD is over
    """),
    -1: _choices("""
        {who} sues {0} | {who} opens probe into {0} | {who} rejects {0} ETF | {who} denies approval for {0} fund |
        {0} loses appeal against {who} | {0} halts withdrawals | {0} drained of ${n}M in exploit |
        {0} erases its gains | {0} rally fades | {0} winning streak ends | {0} bulls get wiped out |
        {0} longs liquidated | {0} inflows dry up | {0} outflows hit record high | {0} losses surge |
        {0} scams are on the rise | {0} fails to break resistance | {0} partnership cancelled |
        Retailer stops accepting {0} | Exchange delists {0} | {0} loses its peg | {0} is down {n}% | {0} -{n}% |
        {0} network goes down again | {0} selling pressure grows | {0} suffers attack |
        Inflation fears send {0} lower | War worries drag {0} down | {0} upgrade delayed
    """),
    0: _choices("""
        {0} publishes its release notes | {0} posts the agenda for next week's call |
        {0} developers meet on Thursday | What is {0}? | How does {0} staking work? | Where can I find the {0} docs? |
        {0} weekly discussion thread | {0} trades at ${n} | A beginner's guide to {0} |
        {0} shares its conference timetable | {0} updates its website | How do I send {0} to {name}? |
        Does {name} list the {0} balance? | Which network does {name} use for {0}? | How is {name} calculated? |
        Can someone explain what {name} is? | Where do I find {name}? | {name} explained |
        I don't know much about {0} | I haven't checked {0} today | Not sure how {0} works | {0} | {0} price |
        {0} update
    """),
}
AUTHORITIES = _choices("SEC | CFTC | Regulator | DOJ | The government | Watchdog | US regulator | Central bank")
NAMES = _choices("""
    Trust Wallet | the Fear & Greed index | the fear and greed gauge | Magic Eden | a smart contract | a hard fork |
    Safe wallet | a stop loss | open interest | a cold wallet | proof of stake | Rainbow wallet | Phantom |
    Gemini Earn | the Grayscale trust | a limit order | Kraken | the liquidation price | a bug bounty |
    a slashing rule | Bored Ape
""")
EMOJI = {
    1: "🚀🔥📈💎🌕🌙🤑💰💪❤💚💙😍🥳🎉🙌🟢🐂🏆👍🤩💯",
    -1: "📉💩🩸☠⚰🪦🤮🐻🤡💀🔻🔴👎😭😱😡🤬💔🗑🚽😢🚩",
}
OPENERS = _choices("honestly | imo | tbh | well, | guys | ok so | I think | looks like | seriously, | man | yeah")
CLOSERS = _choices("today | right now | this week | this year | lately | again | imo | for sure | these days | tonight")
