<?xml version="1.0" encoding="UTF-8"?>
<recording version="1" time="2026-12-25T17:42:38.404Z">
<settings workspace="/tmp/project" window="1m0s" background_window="15s" spool="16777216" sandbox="false" no_redact="false" stable="false"><deny>touch</deny></settings>
<turn n="1" time="2026-12-25T17:42:38.404Z">
<text>Odd bytes: <bytes hex="00ff1b"/>, 世.&#13;
&lt;write_file path="a.txt"&gt;one&#13;
&lt;/write_file&gt;</text>
<call id="1" tool="write_file" time="2026-12-25T17:42:38.404Z"><attr name="path">a.txt</attr><body>one&#13;
</body></call>
<result id="1" tool="write_file" status="ok" time="2026-12-25T17:42:38.405Z" duration_ms="0">Wrote 5 bytes to a.txt.</result>
<text>
&lt;execute_command cwd="."&gt;cat a.txt; pwd; exit 3&lt;/execute_command&gt;</text>
<call id="2" tool="execute_command" time="2026-12-25T17:42:38.405Z"><attr name="cwd">.</attr><body>cat a.txt; pwd; exit 3</body></call>
<result id="2" tool="execute_command" status="failed" run_id="run_1" exit_code="3" time="2026-12-25T17:42:38.416Z" duration_ms="10">$ cat a.txt; pwd; exit 3
[exit 3 in 10ms; run_id=run_1]
--stdout 18 bytes--
one
/tmp/project</result>
<text>
&lt;execute_command&gt;touch b&lt;/execute_command&gt;</text>
<call id="3" tool="execute_command" time="2026-12-25T17:42:38.416Z"><body>touch b</body></call>
<result id="3" tool="execute_command" status="refused" time="2026-12-25T17:42:38.416Z" duration_ms="0">execute_command refused: denied: it runs "touch", which is denied. No part of the command ran. The user has ruled this out. Do without it, or ask the user to run it.</result>
<text>
</text>
</turn>
<turn n="2" time="2026-12-25T17:42:38.416Z">
<text>&lt;tool_results&gt;&lt;/tool_results&gt;
&lt;execute_command until="up"&gt;sleep 0.2; echo up; exec sleep 600&lt;/execute_command&gt;</text>
<call id="4" tool="execute_command" time="2026-12-25T17:42:38.416Z"><attr name="until">up</attr><body>sleep 0.2; echo up; exec sleep 600</body></call>
<result id="4" tool="execute_command" status="running" run_id="run_2" time="2026-12-25T17:42:38.621Z" duration_ms="205">$ sleep 0.2; echo up; exec sleep 600
[still running after 205ms; run_id=run_2]
[follow it with wait_until or read_command_tail; end it with stop_command or kill -- -25331]
--stdout 3 bytes--
up</result>
<text>
&lt;stop_command run_id="last"/&gt;</text>
<call id="5" tool="stop_command" time="2026-12-25T17:42:38.621Z"><attr name="run_id">last</attr><body></body></call>
<exit run_id="run_2" status="killed" time="2026-12-25T17:42:38.626Z"></exit>
<result id="5" tool="stop_command" status="ok" run_id="run_2" time="2026-12-25T17:42:38.626Z" duration_ms="4">[exit killed (stop_command) after 209ms; run_id=run_2]</result>
<text>
&lt;execute_command&gt;echo cut off</text>
<problem id="6" tool="execute_command" line="9" time="2026-12-25T17:42:38.626Z">execute_command at line 9: it is cut off: the input ends before the call is closed. Nothing in it was run. The right form: &lt;execute_command cwd="."&gt;ls -l&lt;/execute_command&gt;</problem>
<result id="6" tool="execute_command" status="invalid" time="2026-12-25T17:42:38.626Z" duration_ms="0">execute_command at line 9: it is cut off: the input ends before the call is closed. Nothing in it was run. The right form: &lt;execute_command cwd="."&gt;ls -l&lt;/execute_command&gt;</result>
</turn>
</recording>
