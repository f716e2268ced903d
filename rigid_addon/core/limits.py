"""What the core accepts. Input past a limit is refused before any work is done."""

DEFAULT_STEP_SIZE = 1 / 60  # s
MIN_STEP_SIZE = 1e-5  # s
MAX_STEP_SIZE = 0.1  # s
MASS_RANGE = (1e-20, 1e30)  # kg, and kg/m³ for a density
SCALE_RANGE = (1e-6, 1e6)  # of a body in a crowd
LEAST_GROWTH = 1e-3
MAX_BODIES = 200_000
MAX_PIECES = 5_000  # of one body that breaks
MAX_FRAMES = 1_000_000
MAX_POSES = 50_000_000  # frames x bodies; a pose with its velocities takes 105 bytes
MAX_STEPS = 20_000_000  # in one run
MAX_TIME_SCALE = 1000.0
MIN_FPS = 1e-3
MAX_FPS = 1e6
