-- What the embedding benchmark runs on Lua. It follows script.py.

local REPLACED = 500

function add_in_script(first, second)
    return first + second
end

function call_host(count)
    local add, total = add, 0.0
    for _ = 1, count do
        total = add(total, 0.5)
    end
    assert(total == count / 2)
end

call_host_numbers = call_host

local function new_entity(number)
    local entity = {me = false, items = {number}}
    entity.me = entity
    return entity
end

local entities = {}

function populate(count)
    for number = 1, count do
        entities[number] = new_entity(number)
    end
    collectgarbage()
end

function replace(frame)
    for number = frame * REPLACED, (frame + 1) * REPLACED - 1 do
        entities[number * 7919 % #entities + 1] = new_entity(number)
    end
end
