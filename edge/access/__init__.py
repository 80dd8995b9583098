"""The door's rules: a pure state machine on injected clocks, for one thread at a time.

door = Door(Settings(), time.monotonic, lambda: datetime.now(UTC))
door.handle(Rights(roster))
door.handle(Seen(evidence))
for action in door.handle(Badge(card)):  # and Tick(), ten times a second
    match action:
        case Ask(request_id, query): ...  # later: door.handle(Answer(request_id, verdict))
        case Unlock(person, card, duration_s): ...  # pulse the relay, or tell the panel
        case Prompt(code): ...
        case DoorEvent(): ...  # for the log

`Door` is in `door`, `Settings` in `settings`, and the inputs and actions in `signals`.
"""
