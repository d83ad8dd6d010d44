-- WFP, the order of Argonne's Blue Gene machines (Tang, Lan, Desai and Buettner, 2009). It favours
-- jobs that have waited long for their length, and large ones.
--
--     headroom run SCENARIO --set policy.order='{script: wfp.lua}'
function priority(job, now)
    local size = job.total_gpus
    if size == 0 then
        size = job.total_cpus
    end

    -- The added microsecond keeps a limit of 0 from giving 0/0.
    local stretch = (now - job.eligible) / (job.limit + 1e-6)
    return stretch * stretch * stretch * size
end
