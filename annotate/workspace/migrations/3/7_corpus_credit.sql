-- Format 2 took ESConv's file FailedESConv.json for ToM-BPD, and credited it so. The credit goes
-- from each ESConv corpus into which no file of ToM-BPD's layout was imported, if it either came
-- from that very file or holds none of ToM-BPD's dialogues, which are PersuasiveToM's.
UPDATE corpora
SET public = (SELECT json_group_array(value) FROM json_each(public) WHERE value != 'tom-bpd')
WHERE 'tom-bpd' IN (SELECT value FROM json_each(public))
    AND 'esconv' IN (SELECT value FROM json_each(public))
    AND name NOT IN (SELECT corpus FROM sources WHERE layout = 'tom-bpd')
    AND (
        'persuasivetom' NOT IN (SELECT value FROM json_each(public))
        OR name IN (
            SELECT corpus FROM sources
            WHERE sha256 = 'd21bad5409d88ecbca18abfee26a8c188d09c34b03962cb53a4c30d8de95b279'
        )
    );
