"""What a page may ask for."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

Fraction = Annotated[float, Field(ge=0, le=1)]
Speed = Annotated[float, Field(ge=0.005, le=0.5)]
Metres = Annotated[float, Field(ge=-5, le=5)]
ShapeName = Literal["circle", "square", "figure8"]


class _Asked(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    #: The console's clock, as the page had last heard it.
    seen: float


class Press(_Asked):
    """A button."""

    do: Literal["stop", "enable", "home", "push", "new_ball", "cancel_trial"]
    confirmed: bool = False


class Hold(_Asked):
    """A target."""

    do: Literal["hold"]
    at: tuple[Metres, Metres]


class Follow(_Asked):
    """A built-in path."""

    do: Literal["follow"]
    shape: ShapeName
    size_m: float = Field(gt=0, le=1)
    speed_m_s: Speed


class Drawing(_Asked):
    """A line, to be shown as the ball would follow it, or to be saved and run."""

    do: Literal["preview", "run_drawing"]
    line: list[tuple[Metres, Metres]] = Field(min_length=2, max_length=10_000)
    speed_m_s: Speed


class Choose(_Asked):
    """A controller, or the residual's scale."""

    do: Literal["choose"]
    controller: str | None = None
    scale: Fraction | None = None


class PickColour(_Asked):
    """The ball, in fractions of the camera's picture."""

    do: Literal["colour"]
    at: tuple[Fraction, Fraction]


class SetPhysics(_Asked):
    """The twin's domain keys."""

    do: Literal["physics"]
    values: dict[str, float]


class StartTrial(_Asked):
    """The flags of ``ballplate trial``."""

    do: Literal["trial"]
    controllers: list[str] = Field(min_length=1, max_length=20)
    episodes: int = Field(ge=1, le=1000)
    seconds: float = Field(ge=1, le=600)
    reference: ShapeName


Command = Press | Hold | Follow | Drawing | Choose | PickColour | SetPhysics | StartTrial
COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="do")])
