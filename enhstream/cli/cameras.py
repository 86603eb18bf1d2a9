"""The command that lists cameras."""

from enhstream.cli.console import say


def cameras() -> None:
    """List the cameras. Give --input the number of one, or camera:NAME with a part of its name."""
    from enhstream.media import devices

    found = devices.cameras()
    for device in found:
        print(
            f"camera:{device.number:<3} {device.name}" + "  (the default)" * (device == devices.usual(found))
        )
    if advice := devices.forbidden():
        say(advice)
    elif not found:
        say("No camera is connected. To try enhstream without one: enhstream run demo")
