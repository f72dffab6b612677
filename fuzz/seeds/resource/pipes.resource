| *** Keywords *** |
| Open Row | [Arguments] | ${row} | &{rest} |
|  | Click Element | ${row} |
