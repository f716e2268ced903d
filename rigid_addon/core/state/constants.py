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
DORMANT_STEPS = 8.0  # a pair is closed if its bodies would take so many to meet
WIDENING = 1.5  # times what a body was seen to need, for a margin that proved too narrow
COMPACT = 2.0  # radius over size: up to here a sphere bounds a body about as well as a box

# The narrow phase
REUSE = 1e-2  # how far two bodies may move against each other on the same points
ROUND_REUSE = 1e-5  # the same where one is round, since an old point would resist its rolling
CONCAVE_MARGIN = 0.2  # of the smaller radius at most: pieces that are far apart give many, misleading manifolds
BACKED = 0.5  # of its weight: a body that is borne up by this much along a normal does not give way down it
CLOSE = 0.25  # a pair this near keeps its separating axis up to date
SLIP_THROUGH = 1.0  # how far a thin body may have passed through a triangle and still be brought back
MOST_ADVANCES = 8  # of a body along its path, to find where it arrives

# Separating two convex pieces
LIFT = 1e-2  # how far apart pieces that touch are held while their normal is found
PRECISION = 1e-7  # of a gap
CURVED_PRECISION = 1e-10  # on a cylinder, whose normal is good to its root; any finer, and rounding ends the search
COARSE_PRECISION = 3e-4  # more, in a coarse island
MOST_GJK_STEPS = 48
MOST_REFINEMENTS = 2  # of a cylinder's normal by Newton's method, each of which doubles its digits
MOST_FACES_TRIED = 64  # of a hull, as ways out of an overlap that has no history
CLIMB_FROM = 48  # vertices: a smaller hull is quicker to scan whole
TIE = 1e-9  # flush faces and square edges give exact ties; the first met wins by this much, or rounding would choose
ALIKE = 1e-22  # the squared angle within which two directions differ only by rounding
TIE_OF_PIECES = 1e-6  # likewise, the spread over which pieces at equal gaps are put in order

# Manifolds
FLUSH = 1 - 1e-6  # the cosine at which two normals are one
SAME_MANIFOLD = 0.9  # the cosine down to which a manifold takes over the forces of an old one
STEEP = 0.3  # the cosine below which a face is too steep to measure gaps from
PARALLEL = 0.01  # the squared sine below which two segments lie along each other
LEVEL_CAP = 1e-4  # rad: a cylinder's cap that tilts less has no lowest point
RIM_POINTS = 16  # that stand for the rim of a cap
BEARING = 2e-3  # a point that stays this far above the lowest is worth half as much
LEAN = 1e-4  # rad by which a level face counts as tilted towards its load
HABIT = 0.3  # the weight of the old first point in that, against the centre of pressure
CLEAR_GAIN = 1e-3  # the share by which a point must beat an earlier one, so that the choice holds still

# Curved surfaces
SHOWN_BULGE = 0.35  # of the other body's size: against a smaller one a smooth surface would be seen off its mesh
SHARP = 1e7  # 1/size: the curvature that stands for an edge
GENTLE = 0.05  # 1/radius of the smaller body: along a direction that curves less, contact is a line
LYING_FLAT = 1 - 1e-4  # the cosine within which a flat patch lies on its face, and not on its curved rim
SETTLED = 1e-5  # sizes, and rad: a step so short ends the search for the closest points
COARSE_SETTLED = 3e-2  # more, in a coarse island. The error that is left is about its square.
MOST_SETTLING = 12  # such steps
MOST_HOPS = 256  # from patch to patch, in one step: half way round the pole of a very fine lathe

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
PASSED_ON = 0.7  # of a blow's impulse: a body that hands on more only stands between the two that the blow is between
BREAKING_STRAIN = 2e-2  # how far glue yields before it breaks
SLIVER = 1e-4  # of the size squared: pieces that share less only meet along an edge, and take no glue

# Overlap
SLOP = 3e-4  # what is left alone, being no more than contacts give
COARSE_SLOP = 3e-3  # more, in a coarse island: a push within the solver's error would only stir it
SLOP_OF_MOTION = 0.05  # and this share of how far its contacts move in a step
CREEP_TIME = 0.2  # s in which a coarse island works off overlap that is within the slop
RECOVERED_TO = 1 / 3  # of the slop: what that leaves
PUSHED_TO = 2 / 3  # and what a push leaves. A deeper one would heave a whole tall heap.
LONGEST_PUSH = 0.4  # in one interval. Less than MISSED_OVERLAP would let overlap build up.

# Intervals. The first three are for safety, and only the step's budget can overrule them.
LONGEST_BLOW = 0.5  # of the smaller radius: how far a point that strikes would have gone on
LONGEST_TURN = 0.5  # rad of a body in contact
MISSED_OVERLAP = 0.4  # at most: how far a body may run into something that it had no contact for
LONGEST_ROCK = 0.5  # rad of a vibration that a load sets up, or sizes of sliding; 2 rad is unstable
SMOOTH_TURN = 0.1  # rad of a body in contact
SMOOTH_SWING = 0.03  # rad of a jointed body, or of a spring's phase
SMOOTH_FALL = 0.15  # of √(size/g)
DEFAULT_STEP = 1 / 60  # s. A longer step is allowed more visits, so that it is only slower to look round.
STEADYING_VISITS = 4000  # constraints times intervals in a step, for which LONGEST_ROCK is kept
DISTRESSED_VISITS = 500  # the same for vibrations alone, in an island in distress
BALLAST_FALL = 0.25  # of √(size/g): in intervals so short, that ballast is a few hundredths of the load
SMOOTHING_VISITS = 200  # visits for which the smooth limits are, and an interval ends at each impact
MOST_SMOOTH_INTERVALS = 16  # in a step

# Error
RESIDUAL = 1e-5  # how far the error that a solve leaves may move a contact in a step
COARSE = 200  # constraints, from which on an island is wholly coarse
FINEST = 1e-3  # the least coarseness that an impact is solved with
COARSE_RESIDUAL = 1e-3  # more, in a coarse island
RESIDUAL_OF_MOTION = 0.2  # and this share of how far its contacts move anyway
RESIDUAL_OF_BLOW = 1e-3  # and this share of its fastest landing, in each LARGE of its bodies
CATCH_UP_RESIDUAL = 3.0  # times all that, for the half kick before an impact, which the next kick corrects
PUSH_RESIDUAL = 5e-3  # of the deepest overlap
BLOW_RESIDUAL = 0.02  # of a faint blow. Errors add up along a row.
COARSE_BLOW_RESIDUAL = 0.28  # more, in a coarse island
WORST_RESIDUAL = 30.0  # times that, for any one contact
SAFE_ERROR = 0.1  # and never more than this in an interval
MISMATCH = 30.0  # each such ratio of masses makes a contact's squared error count once more, up to as many times
CRUSHED = 0.05  # each such depth of overlap makes a contact's error count once more
CHEAP_SOLVE = 4e3  # of work: until a solve has cost this much it is held to less, in proportion
CHEAP_SWEEPS = 4  # likewise, for a kick: they cost less than finding its contacts did
DEAR_SWEEPS = 16  # past these the shares of motion above grow in proportion, and past their square the rest does
FAINT_BLOW = 0.1  # of a blow's speed: where it has spread this thin, lasting contact takes the rest
WIDE_CLUSTER = 16  # contacts: each so many in a coarse island's cluster add as much again to what counts as faint
STRONG_BLOW = 0.4  # of a blow's speed: never faint, however wide the cluster
FAINT_IMPACT = 0.4  # of the island's fastest, times 1 - e: a slower impact is left to lasting contact
BALLAST_IN_DISTRESS = 0.1  # of the mass that a body bears: the least that it counts as, after solves fell visibly short
BALLAST_IN_PUSH = 0.3  # of a coarse island's mean mass: the least that a body counts as in a push
BALLAST_IN_RESCUE = 3.0  # the same in distress, which makes nearly all bodies weigh alike
RELIEF = 0.02  # of its whole distress: what an island loses with each step that converges

# Newton's method
FIRST_GAIN, GAIN_RAMP = 10.0, 10.0  # mean masses in the first pass, and how many times more in each that follows
LOOSE_BALANCE, TIGHT_BALANCE = 1e-2, 1e-5  # of the load on a body: its imbalance after a soft pass, and after the rest
MOST_PASSES = 16
MOST_ITERATIONS = 100  # in one pass, or of one line search
USUAL_ITERATIONS = 12  # in a whole solve of a small island
IMPATIENCE = 6.0  # sweeps give way to the method if it would cost no more than this times what they have
HOPEFUL_ITERATIONS = 5  # for a pass that tries the whole stiffness at once
MOST_REAIMS = 6  # solves that follow joints along their curved paths

# Work is counted, and never timed, so that a take does not depend on the machine. A unit is about a nanosecond.
BLOCK_WORK = 150.0  # a sweep's visit to a block
ROW_WORK = 120.0  # a row's part in one iteration of Newton's method
PRODUCT_WORK = 60.0  # a product of two blocks of a matrix
PAIR_WORK = 400.0  # bringing a pair up to date, and setting up its contacts
SEARCH_WORK = 1000.0  # separating two convex pieces
BRANCH_WORK = 150.0  # a visit to two nodes of trees of pieces
WAGE = 1e5  # what each body earns its island's solver in a step
OVERHEAD_BODIES = 10  # an island earns for this many more
SAVINGS = 160  # steps' wages that can be put by for hard ones
MOST_WAGES = 16  # of those, that one step may take
SOLVE_BUDGET = 2e9  # for one island's solver in one step
SIDE_BUDGET = 0.25  # of an interval's, for each of the solves that come before its kick
INTERVAL_BUDGET = 2e8  # and for all else in its intervals
LARGE = 5000  # bodies: a larger island has more of both, in proportion
EXTREME = 1 / 8  # the worst of n contacts grows as this power of n, and past LARGE the rest do not pay for that
FORGETTING = 0.95  # what is left after a step of a body's memory of how dear Newton's method was, or of a redo
MOST_ATTEMPTS = 8  # at an interval, or at a step
REDO_BUDGET = 1000  # bodies: a step whose attempts have advanced fewer than this may have more of them

# Sleep
WATCH = 0.3  # s for which a body must stay put, or two of its own swing times if that is longer
STAY_PUT = 1e-3  # how far it may wander meanwhile, if it is not gathering speed
DEAD_STILL = 1e-2  # of that, if it is
COARSE_STAY_PUT = 4e-3  # more, in a coarse island
SPREAD = 1 / 3  # of a body's momentum: what is expected to reach a sleeper through each contact on the way
HARD_SHAKE = 100.0  # times what wakes a sleeper, at most: if a coarse island's was given more, the step is done again
FORESEEN = 0.12  # of that: a body with less momentum wakes none in advance
