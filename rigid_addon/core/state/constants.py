"""Every number that the step is tuned by. A length is a share of the smaller body's size unless it says otherwise."""

# Size
THINNEST = 0.05  # of its radius: the least that a plate or a rod counts as thick
ABSURD = 1e15  # in any unit: a body past this is treated as non-finite

# Distances between surfaces
TOUCH = 1e-4  # surfaces this close are touching
GRAZE = 1e-3  # a ledge this low does not stop a sliding body
NEARLY = 2e-3  # a point this close, or that may come this close, is the solver's concern
VISIBLE = 1e-2  # an overlap or an error that is worth telling the user about
SKIN = 2e-2  # contact points are kept this far out, even between bodies at rest

# The broad phase
ROOM = 0.2  # round a moving body's box, so that it need not ask for its pairs in every step
STEPS_AHEAD = 2.0  # of its travel, likewise
REBUILD_AFTER = 4  # changes of box for each body: by then the hierarchy has grown baggy
RETEST_EVERY = 4  # steps, for which a pair that was near is taken to be so still
WIDENING = 1.5  # times what a body was seen to need, for a margin that proved too narrow

# The narrow phase
REUSE = 1e-2  # how far two bodies may move against each other on the same points
CONCAVE_MARGIN = 0.25  # at most, since pieces that are far apart give many manifolds, and misleading ones

# The model of contact
SAG = 1e-4  # how far a contact or a joint gives under the whole island's load
MOST_GIVE = 1e-3  # a contact that is squeezed farther yields, and so stores no energy to throw a body with
SOFTEST, STIFFEST = 1e2, 1e6  # impulse for a unit of speed over a step, in island masses: a weightless one has no load
MOST_GAIN = 1e10  # the same in masses of the lighter body, past which rounding hides that body
LEAST_BOUNCE = 1e-3  # a rebound that would rise less than this cannot be seen
LEAST_SPEED = 1e-4  # sizes per second: nor can a slower one, even with no gravity
HARD_LANDING = 0.1  # of √(g size): a faster landing is an impact even if it does not rebound
SUPPORT = 0.02  # of the lighter body's weight: a point that carries more holds in an impact, and does not rebound
MOST_REBOUNDS = 64  # of one contact in one interval, after which it is lasting contact
PROMPT = 1e-4  # of a step: impacts this close together are simultaneous
BLOW = 0.01  # s that an impact is taken to last, where its impulse is set against a strength
BREAKING_STRAIN = 2e-2  # how far glue yields before it breaks
SLIVER = 1e-4  # of the size squared: pieces that share less only meet along an edge, and take no glue

# Overlap
SLOP = 3e-4  # what is left alone, being no more than contacts give
COARSE_SLOP = 1.7e-3  # more, in a coarse island: a push within the solver's error would only stir it
LONGEST_PUSH = 0.1  # in one interval, since a push is worked out along straight lines

# Intervals. The first three are for safety, and only the step's budget can overrule them.
LONGEST_BLOW = 0.5  # of the smaller radius: how far a point that strikes would have gone on
LONGEST_TURN = 0.5  # rad of a body in contact
MISSED_OVERLAP = 0.25  # at most: how far a body may run into something that it had no contact for
LONGEST_ROCK = 0.5  # rad of a vibration that a load sets up, or sizes of sliding; 2 rad is unstable
SMOOTH_TURN = 0.1  # rad of a body in contact
SMOOTH_SWING = 0.03  # rad of a jointed body, or of a spring's phase
SMOOTH_FALL = 0.15  # of √(size/g)
DEFAULT_STEP = 1 / 60  # s. A longer step is allowed more visits, so that it is only slower to look round.
STEADYING_VISITS = 4000  # constraints times intervals in a step, for which LONGEST_ROCK is kept
SMOOTHING_VISITS = 200  # and for which the smooth limits are, and an interval ends at each impact
MOST_SMOOTH_INTERVALS = 16  # in a step

# Error
RESIDUAL = 1e-5  # how far the error that a solve leaves may move a contact in a step
RESIDUAL_OF_MOTION = 0.03  # and, on top of that, this share of how far the island's contacts move anyway
DEEPEST = 30.0  # bodies: a contact that carries more is held to no less error
WORST_RESIDUAL = 30.0  # times that, for any one contact
CHEAP_SOLVE = 4e3  # of work: until a solve has cost this much it is held to less, in proportion
COARSE = 200  # constraints, at which the next two are reached
FAINT_BLOW = 0.1  # of a blow's speed: where it has spread this thin, lasting contact takes the rest
FAINT_IMPACT = 0.4  # of the island's fastest, times 1 - e: a slower impact is left to lasting contact

# Newton's method
FIRST_GAIN, GAIN_RAMP = 10.0, 10.0  # mean masses in the first pass, and how many times more in each that follows
LOOSE_BALANCE, TIGHT_BALANCE = 1e-2, 1e-5  # of the load on a body: its imbalance after a soft pass, and after the rest
MOST_PASSES = 16
MOST_ITERATIONS = 100  # in one pass, or of one line search
USUAL_ITERATIONS = 12  # in a whole solve: sweeps give way once they have cost as much as these would
MOST_REAIMS = 6  # solves that follow joints along their curved paths

# Work is counted, and never timed, so that a take does not depend on the machine. A unit is about a nanosecond.
BLOCK_WORK = 150.0  # a sweep's visit to a block
ROW_WORK = 120.0  # a row's part in one iteration of Newton's method
PRODUCT_WORK = 60.0  # a product of two blocks of a matrix
PAIR_WORK = 400.0  # bringing a pair up to date, and setting up its contacts
SEARCH_WORK = 1000.0  # separating two convex pieces
WAGE = 1e5  # what each body earns its island's solver in a step
OVERHEAD_BODIES = 10  # an island earns for this many more
SAVINGS = 20  # steps' wages that can be put by for a hard one
SOLVE_BUDGET = 2e9  # for one island's solver in one step
INTERVAL_BUDGET = 2e8  # and for all else in its intervals
MOST_ATTEMPTS = 8  # at an interval, or at a step

# Sleep
WATCH = 0.3  # s for which a body must stay put, or two of its own swing times if that is longer
STAY_PUT = 1e-3  # how far it may wander meanwhile, if it is not gathering speed
DEAD_STILL = 1e-2  # of that, if it is
COARSE_STAY_PUT = 4e-3  # more, in a coarse island
SPREAD = 1 / 3  # of a body's momentum: what is expected to reach a sleeper through each contact on the way
HARD_SHAKE = 30.0  # times what wakes a sleeper: if a coarse island's was given more, the step is done again
